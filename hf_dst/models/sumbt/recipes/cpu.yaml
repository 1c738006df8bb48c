# Triple attention on a small encoder, for two cores.
method: sumbt
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  variant: triple-attention
  # Its top two layers, tuned for sentence similarity, blur `from Ely` and `to Ely`.
  encoder_layers: 4
  frozen_layers: 3
  encoder_dropout: false
  label_pooling: mean
  whiten_labels: true
  span_loss_weight: 1.0
batch_size: 4
learning_rate: 5.0e-4
encoder_learning_rate: 2.0e-4
epochs: 2
warmup: 0.03
