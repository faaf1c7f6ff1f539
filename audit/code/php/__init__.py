"""The checks on PHP files."""
