# A few more steps, with many added taxi rides, for what streaming/cpu-sgd wrote.
method: streaming
checkpoint: runs/streaming-cpu-sgd
seed: 3
sgd: sgd
model:
  offer_threshold: 0  # to be chosen again
prune_values: true
augment: 0.6
rides: 0.3
calibrate: true
half_weights: true
batch_size: 4
gradient_accumulation: 2  # a batch has one schema
learning_rate: 3.0e-4
encoder_learning_rate: 5.0e-5
weight_decay: 0.05
epochs: 0.18
warmup: 0.08
