"""What a rule says about a call."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from audit.model.command import Command

Decision = Literal["rewrite", "warn", "ask", "deny"]
STRICTNESS: dict[Decision, int] = {"rewrite": 0, "warn": 1, "ask": 2, "deny": 3}


class Verdict(Struct, frozen=True):
    """An objection. A call that passes has none."""

    decision: Decision
    rule: str
    reason: str
    group: str | None = None  # without one, it cannot be switched off
    for_user: bool = False  # a warning for the user, where others go to the assistant
    new_input: dict[str, Any] | None = None  # of a rewrite
    observed: bool = False
    command: Command | None = None  # the one that was found, for exceptions to match


def strictest_first(verdicts: Iterable[Verdict]) -> list[Verdict]:
    return sorted(verdicts, key=lambda verdict: -STRICTNESS[verdict.decision])


def is_denied(verdicts: Iterable[Verdict]) -> bool:
    return any(verdict.decision == "deny" and not verdict.observed for verdict in verdicts)
