"""Sums on MariaDB and MySQL, so that a report need not read the rows."""
