"""Statements, arcs and tiers as text."""
