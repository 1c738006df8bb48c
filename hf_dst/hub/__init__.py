"""Publish models and datasets on the Hugging Face Hub."""
