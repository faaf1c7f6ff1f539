"""Every derived table, in the order of folding: a projection may read those before it."""

from storage.projections import calls, sessions, verdicts

PROJECTIONS = (sessions.PROJECTION, calls.PROJECTION, verdicts.PROJECTION)
