# One more epoch, at lower rates, for what streaming/cpu wrote.
formerly: cpu-more
method: streaming
checkpoint: runs/streaming-cpu
seed: 1
model:
  offer_threshold: 0  # to be chosen again
prune_values: true
augment: 0.6
calibrate: true
half_weights: true
batch_size: 8
learning_rate: 6.0e-4
encoder_learning_rate: 1.2e-4
weight_decay: 0.05
epochs: 1
warmup: 0.04
