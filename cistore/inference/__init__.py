"""Exact probabilities from a network."""
