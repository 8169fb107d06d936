"""The named queries that `cistore query` runs, as SQL files."""
