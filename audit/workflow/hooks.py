"""Where a hook enters the workflow rules. All are off by default, so each is loaded when it first runs."""

from collections.abc import Iterable

from audit.model.verdict import Verdict
from audit.rules.context import Context


def check_requirements(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import requirements

    return requirements.check(context)


def check_tasks(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import tasks

    return tasks.check(context)


def check_direct_db(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import direct_db

    return direct_db.check(context)


def check_loops(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import loops

    return loops.check(context)


def check_gate(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import gate

    return gate.check(context)


def check_budget(context: Context) -> Iterable[Verdict] | None:
    from audit.workflow import budget

    return budget.check(context)


def keep_up_evidence(context: Context) -> None:
    from audit.workflow import evidence_index

    evidence_index.keep_up(context)
