"""Tests of independence, and scores."""
