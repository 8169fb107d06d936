"""Implication and pruning."""
