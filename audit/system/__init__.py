"""This machine: our folders, other programs, and processes that outlive their caller."""
