# The recipe of the checkpoint in model_cards/sumbt-triple-attn: sumbt/cpu for longer, on dialogues
# whose values are swapped, and stored as a difference from its encoder.
method: sumbt
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  variant: triple-attention
  encoder_layers: 4
  frozen_layers: 3
  encoder_dropout: false
  label_pooling: mean
  whiten_labels: true
  span_loss_weight: 1.0
  store_difference: true
swap_values: 0.5
add_slots: 0.15
half_weights: true
validation_dialogues: 300
batch_size: 4
learning_rate: 5.0e-4
encoder_learning_rate: 2.0e-4
epochs: 3
warmup: 0.03
