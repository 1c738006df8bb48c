"""Plain types and their file formats. No torch."""
