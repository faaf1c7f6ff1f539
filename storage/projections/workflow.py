"""The tables for workflow."""

from storage.projections.projection import Projection

PROJECTION = Projection(1, (), lambda db, entry: None)
