"""Run a model over conversations."""
