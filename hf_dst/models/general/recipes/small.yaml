# The model `general`. Paths that do not exist as given are looked for under `corpora`.
method: general
encoder: cross-encoder/ms-marco-MiniLM-L6-v2
model:
  max_tokens: 160
  frozen_layers: 2
  encoder_dropout: false
  mistake_rate: 0.15
sources:
  written: {path: dataset_scripts/many_domains, weight: 0.19}
  simulated: {path: dataset_scripts/many_domains, weight: 0.014}
  sgd: {path: sgd, weight: 0.029}
  multiwoz: {path: multiwoz_sp, weight: 0.005}
  hwu64: {path: more/hwu64.zip, weight: 0.015}
  restaurants8k: {path: more/restaurants8k.zip, weight: 0.015}
  hr-multiwoz: {path: more/hr-multiwoz.zip, weight: 0.01}
  acebench: {path: more/acebench.zip, weight: 0.2}
  seal-tools: {path: more/seal-tools.zip, weight: 0.2}
distractors: 0.4
validation_dialogues: 200
calibrate: true
half_weights: true
batch_size: 14
learning_rate: 1.0e-3
encoder_learning_rate: 2.0e-4
warmup: 0.03
epochs: 10
rounds: 2
validate_steps: 2800
