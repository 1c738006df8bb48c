# The first layer of a small encoder: a few minutes on two cores.
method: normalizer
encoder: sentence-transformers/all-MiniLM-L6-v2
model:
  encoder_layers: 1
  freeze_embeddings: true
  encoder_dropout: false
  loss_temperature: 20
half_weights: true
batch_size: 1  # up to 32 spans of one slot
learning_rate: 8.0e-4
epochs: 5
# Only the last weights are validated. Validation has the whole ontology, so it cannot see that
# the gate is still improving.
validate_steps: 100000
