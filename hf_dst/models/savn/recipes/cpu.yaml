# The paper's window on the lower layers of a small encoder, for two cores.
method: savn
encoder: sentence-transformers/all-MiniLM-L6-v2
normalizer: normalizer/cpu
model:
  window: 9
  max_tokens: 512
  encoder_layers: 4
  frozen_layers: 1
  encoder_dropout: false
  attention_loss_weight: 1.0
batch_size: 8
learning_rate: 5.0e-4
encoder_learning_rate: 2.0e-4
epochs: 1
warmup: 0.03
cache_features: false  # one epoch reads each window once
