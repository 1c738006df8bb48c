# Wang et al. (2020): BERT-base's first layer. For their deeper rows, set model.encoder_layers.
method: normalizer
encoder: google-bert/bert-base-uncased
model:
  encoder_layers: 1
batch_size: 1  # up to 32 spans of one slot
learning_rate: 1.0e-4
epochs: 5
