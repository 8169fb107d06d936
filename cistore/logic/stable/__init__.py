"""Stable statements: lattices, decided by SAT."""
