"""The interface that rules plug into: a subject declares its groups and checks, and a check yields verdicts."""

import sys
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from audit.config.schema import Config
    from audit.hook.context import Hook
    from audit.shell.model import Command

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
    command: "Command | None" = None  # the one that was found, for exceptions to match


class Group(Struct, frozen=True):
    """Rules that are switched on and off together."""

    name: str
    summary: str
    rules: Callable[["Config"], Mapping[str, str]]  # each rule's id, with what it stops
    on_by_default: bool = False
    sections: tuple[str, ...] = ()  # writing one of these switches the group on


class Check(Struct, frozen=True):
    """Work at some hook events. It is named as `module:function`, so that only those who use it import it."""

    function: str
    events: tuple[str, ...]
    groups: tuple[str, ...] = ()  # it runs while a rule of one of these is on; with none, always
    is_about_the_session: bool = False  # it judges how the work has gone so far, whatever the call is

    def load(self) -> Callable[["Hook"], Iterable[Verdict] | None]:
        module, _, name = self.function.partition(":")
        return getattr(sys.modules.get(module) or import_module(module), name)  # type: ignore[no-any-return]
