# There is no paper: this is the same model on the papers' encoder, BERT-base, for a GPU.
method: streaming
encoder: google-bert/bert-base-uncased
model:
  max_tokens: 128
  head_size: 384
prune_values: true
augment: 0.6
calibrate: true
batch_size: 8
learning_rate: 5.0e-4
encoder_learning_rate: 5.0e-5
weight_decay: 0.05
epochs: 12
warmup: 0.04
save_steps: 1000
