# Veron et al. (2022) with BERT-base, for a GPU. For the other rows of their table, set
# model.variant to original or triple-query, and model.freeze_encoder to true.
method: sumbt
encoder: google-bert/bert-base-uncased
model:
  variant: triple-attention
  max_tokens: 64
  attention_heads: 4
  gru_size: 300
batch_size: 4
learning_rate: 5.0e-5
# The paper gives no length of training: this one runs until validation stops improving.
epochs: 100
warmup: 0.02
patience: 10
save_steps: 1000
