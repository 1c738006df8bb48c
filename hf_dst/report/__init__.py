"""Run records, cards and score tables."""
