"""`config.toml`: its sections, and reading it."""
