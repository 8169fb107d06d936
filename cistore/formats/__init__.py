"""File formats: text to values and back, one module a format."""
