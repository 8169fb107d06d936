"""The steps of each Store method: read, call the mathematics, write."""
