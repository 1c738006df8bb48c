# The paper's window on the lower layers of a small encoder: about three hours on two cores.
method: savn
encoder: sentence-transformers/all-MiniLM-L6-v2
normalizer: normalizer/cpu
model:
  window: 9
  max_tokens: 512
  encoder_layers: 5
  frozen_layers: 1
  encoder_dropout: false
  attention_loss_weight: 1.0
  store_difference: true
augment: 0.25
swap_values: 0.5
add_slots: 0.15
half_weights: true
validation_dialogues: 300
batch_size: 8
learning_rate: 5.0e-4
encoder_learning_rate: 2.0e-4
weight_decay: 0.05
epochs: 2.5
warmup: 0.02
