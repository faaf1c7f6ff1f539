"""Figures derived from the journal."""
