"""Checks on the code that the assistant writes."""
