"""What graphs say: separation, and their statements."""
