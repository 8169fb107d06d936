"""DuckDB: opening, migrations, and rows to values and back. All SQL runs here."""
