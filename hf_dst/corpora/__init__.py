"""Corpus readers, splits and the dataset folder."""
