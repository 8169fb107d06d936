"""Raw columns to one Coding a column: what each cell means."""
