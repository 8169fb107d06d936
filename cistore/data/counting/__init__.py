"""Counting a data set's cases: in memory, or in files, PostgreSQL and Spark."""
