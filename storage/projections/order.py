"""Every derived table, in the order of folding: a projection may read those before it."""

from storage.projections import (
    calls,
    erasures,
    files,
    handovers,
    operations,
    oversight,
    rollups,
    sessions,
    usage,
    verdicts,
    workflow,
)

PROJECTIONS = tuple(
    module.PROJECTION
    for module in (
        sessions,
        calls,
        verdicts,
        files,
        handovers,
        operations,
        workflow,
        usage,
        rollups,
        erasures,
        oversight,
    )
)
