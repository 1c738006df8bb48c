# The first layer of a small encoder: a few minutes on two cores.
method: normalizer
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  encoder_layers: 1
  encoder_dropout: false
batch_size: 1  # up to 32 spans of one slot
learning_rate: 3.0e-4
epochs: 3
