# The streaming model on MultiWOZ alone, for two cores.
method: streaming
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  max_tokens: 128
  frozen_layers: 1
  encoder_dropout: false
prune_values: true
augment: 0.6
calibrate: true
half_weights: true
batch_size: 8
learning_rate: 1.0e-3
encoder_learning_rate: 2.0e-4
weight_decay: 0.05
epochs: 2
warmup: 0.04
