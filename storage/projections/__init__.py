"""The tables that are derived from the events."""
