"""Find the text that supports a value."""
