# Go on from the checkpoint that --model names.
method: savn
batch_size: 8
learning_rate: 3.0e-4
encoder_learning_rate: 1.0e-4
epochs: 8
validate_steps: 50
patience: 5
