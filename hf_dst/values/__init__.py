"""Typed values: times and numbers, and how people spell them."""
