"""The tables, views and macros of a store, as SQL files."""
