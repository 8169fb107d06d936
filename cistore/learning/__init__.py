"""Counts, tests, learners and sampling."""
