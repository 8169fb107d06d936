"""Ordinary statements: the searches for a proof or a counterexample."""
