"""The central store: MariaDB, MySQL or another SQLite file."""
