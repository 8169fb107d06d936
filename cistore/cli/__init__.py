"""Typer commands and printing: the only code that prints."""
