# The model `general`. Paths that do not exist as given are looked for under `corpora`.
method: general
encoder: cross-encoder/ms-marco-MiniLM-L6-v2
model:
  max_tokens: 160
  frozen_layers: 2
  encoder_dropout: false
sources:
  written: {path: dataset_scripts/many_domains, weight: 0.23}
  simulated: {path: dataset_scripts/many_domains, weight: 0.01}
  sgd: {path: sgd, weight: 0.016}
  multiwoz: {path: multiwoz_sp, weight: 0.004}
  hwu64: {path: more/hwu64.zip, weight: 0.015}
  restaurants8k: {path: more/restaurants8k.zip, weight: 0.015}
  hr-multiwoz: {path: more/hr-multiwoz.zip, weight: 0.02}
  acebench: {path: more/acebench.zip, weight: 0.125}
  seal-tools: {path: more/seal-tools.zip, weight: 0.125}
distractors: 0.4
validation_dialogues: 200
calibrate: true
half_weights: true
batch_size: 10
learning_rate: 1.0e-3
encoder_learning_rate: 2.0e-4
warmup: 0.03
epochs: 7
validate_steps: 1500
