"""The events that say how a journal is guarded: where its hooks are, which rules hold, and what hooks have missed."""

from typing import Literal

import msgspec
from msgspec import Struct

from storage.event import Event

HOOKS, RULES, MISSED = "HooksChanged", "RulesChanged", "CallsMissed"


class HookFile(Struct, frozen=True):
    path: str
    assistant: str
    scope: str  # `system`, or that of `audit install`
    handlers: int  # as many as were registered
    is_on: bool = True


class Hooks(Struct, frozen=True):
    why: Literal["install", "uninstall", "found"]
    files: tuple[HookFile, ...]

    @property
    def are_gone(self) -> bool:
        return not self.files or not all(file.is_on for file in self.files)


class Rules(Struct, frozen=True):
    edition: str  # a hash of all that decides a verdict
    off: tuple[str, ...] = ()  # whatever is weaker than by default
    project: str | None = None  # for the rules of a project's own file


class Oversight(Struct, omit_defaults=True):
    """The fact `oversight`. A hook's payload may claim any type, but cannot add facts."""

    hooks: Hooks | None = None
    rules: Rules | None = None
    missed: int = 0  # calls


class _Facts(Struct):
    oversight: Oversight | None = None


def oversight_of(event: Event) -> Oversight:
    """Empty for any other event. On the server, a machine may have written anything."""
    try:
        return msgspec.json.decode(event.facts, type=_Facts).oversight or Oversight()
    except msgspec.DecodeError:
        return Oversight()
