"""Where a hook enters the code checks."""

from collections.abc import Iterable
from typing import Literal

from audit.model.verdict import Verdict
from audit.rules.context import Context


def judge_before(context: Context) -> Iterable[Verdict]:
    return _at("before", context)


def judge_after(context: Context) -> Iterable[Verdict]:
    return _at("after", context)


def run_linters(context: Context) -> Iterable[Verdict]:
    return _at("linter", context)


def _at(stage: Literal["before", "after", "linter"], context: Context) -> Iterable[Verdict]:
    if not context.call.edits or context.call.has_failed:
        return ()
    from audit.code.verdicts import verdicts_at  # with tree-sitter

    return verdicts_at(stage, context)
