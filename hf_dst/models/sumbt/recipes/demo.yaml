# A few minutes on two cores: enough to see the whole workflow, far from the cpu recipe's score.
method: sumbt
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  variant: triple-attention
  encoder_layers: 3
  freeze_encoder: true
  label_pooling: mean
  whiten_labels: true
  span_loss_weight: 1.0
train_dialogues: 1500
validation_dialogues: 100
batch_size: 4
learning_rate: 8.0e-4
epochs: 3
warmup: 0.05
