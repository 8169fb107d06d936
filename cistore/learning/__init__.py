"""Networks and statements learned from data."""
