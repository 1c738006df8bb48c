# The model `general-large`. Paths that do not exist as given are looked for under `corpora`.
method: general
encoder: deepset/roberta-base-squad2
model:
  max_tokens: 160
  frozen_layers: 5
  screen_layers: 3
  encoder_dropout: false
  lora_rank: 32
  store_difference: true
sources:
  written: {path: dataset_scripts/many_domains, weight: 0.5}
  simulated: {path: dataset_scripts/many_domains, weight: 0.01}
  sgd: {path: sgd, weight: 0.036}
  multiwoz: {path: multiwoz_sp, weight: 0.004}
  hwu64: {path: more/hwu64.zip, weight: 0.025}
  restaurants8k: {path: more/restaurants8k.zip, weight: 0.02}
  hr-multiwoz: {path: more/hr-multiwoz.zip, weight: 0.03}
  acebench: {path: more/acebench.zip, weight: 0.4}
  seal-tools: {path: more/seal-tools.zip, weight: 0.35}
distractors: 0.4
validation_dialogues: 200
calibrate: true
half_weights: true
batch_size: 5
learning_rate: 7.0e-4
encoder_learning_rate: 3.0e-4
warmup: 0.03
epochs: 2
restart_schedule: true
