"""Columns as variables, and the counts and rows of a data set."""
