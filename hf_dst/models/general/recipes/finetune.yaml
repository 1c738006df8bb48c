# Fine-tune a trained general model on tens to hundreds of a user's dialogues, or on generated ones.
method: general
checkpoint: general
learn_values: false  # it reads values from the text, so it trains under the user's schema as it is
pseudo_labels: true
rehearsal: 0.25
generated_dialogues: 24
# Weights that fit the simulator better can be worse on people's text.
generated_trust: 0.2
needs_real_validation: true
half_weights: true
batch_size: 4
learning_rate: 4.0e-4
encoder_learning_rate: 1.4e-4
epochs: 6
step_budget: 420
validate_steps: 1000  # a few dialogues are too noisy to choose among the epochs of a short run
patience: 3
final_epochs: 1
