# The recipe of the bundled model: MultiWOZ and SGD, from the public encoder.
# Its weights were trained with mixed_precision=bf16, which not every processor runs well.
method: streaming
encoder: sentence-transformers/all-MiniLM-L6-v2
sgd: sgd
sgd_weight: 0.15
model:
  max_tokens: 128
  frozen_layers: 2
  encoder_dropout: false
  word_cues: true
  schema_noise: 0.05
  schema_word_dropout: 0.15
prune_values: true
augment: 0.7
rides: 0.2
add_slots: 0.1
bare_answers: 0.25
swap_values: 0.3
reword_values: 0.3
late_replies: 0.25
assign_values: 0.3
narrow_schemas: 0.25
calibrate: true
half_weights: true
batch_size: 8
learning_rate: 1.0e-3
encoder_learning_rate: 2.0e-4
weight_decay: 0.05
epochs: 4
rounds: 2
warmup: 0.04
validate_steps: 2600
