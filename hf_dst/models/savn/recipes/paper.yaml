# Wang et al. (2020) with BERT-base, for a GPU. The paper gives no batch size or loss weights.
method: savn
encoder: google-bert/bert-base-uncased
normalizer: normalizer/paper
model:
  window: 9
  max_tokens: 512
batch_size: 16
learning_rate: 5.0e-5
epochs: 3
warmup: 0.1
save_steps: 1000
