"""The events that say how a journal is guarded: where its hooks are, which rules hold, and what hooks have missed."""

from typing import Literal

import msgspec
from msgspec import Struct

from storage.event import Event

HOOKS, RULES, MISSED = "HooksChanged", "RulesChanged", "CallsMissed"
POLICY, DELIVERY = "PolicyChanged", "DeliveryChanged"
TYPES = (HOOKS, RULES, MISSED, POLICY, DELIVERY)

OBSERVING = "all (observe mode)"  # among what is off

Terms = dict[str, str]  # what a file says, such as `rule no-qm`, each with a hash of its value


class HookFile(Struct, frozen=True):
    path: str
    assistant: str
    scope: str  # `system`, or that of `audit install`
    handlers: int  # as many as were registered
    is_on: bool = True
    is_off_by_user: bool = False  # a managed file, by the account's own settings


class Hooks(Struct, frozen=True):
    why: Literal["install", "uninstall", "found"]
    files: tuple[HookFile, ...]
    is_machine_wide: bool = False  # the same befalls every account

    @property
    def are_gone(self) -> bool:
        return not self.files or not all(file.is_on for file in self.files)


class Rules(Struct, frozen=True):
    edition: str  # a hash of all that decides a verdict
    off: tuple[str, ...] = ()  # whatever is weaker than by default
    project: str | None = None  # for the rules of a project's own file
    is_managed: bool = False  # under a system install, where a `PolicyChange` says who changed what


class PolicyState(Struct, frozen=True):
    policy: Terms = {}
    own: Terms = {}
    ignored: tuple[str, ...] = ()  # the user's keys
    mistake: str | None = None  # in the policy


class PolicyChange(Struct, frozen=True):
    before: PolicyState
    now: PolicyState


class Oversight(Struct, omit_defaults=True):
    """The fact `oversight`. A hook's payload may claim any type, but cannot add facts."""

    hooks: Hooks | None = None
    rules: Rules | None = None
    missed: int = 0  # calls
    missed_origins: tuple[tuple[int, int], ...] = ()  # the `origin_seq` and `origin_item` of the first of them
    missed_sessions: tuple[str, ...] = ()
    policy: PolicyChange | None = None
    is_stuck: bool | None = None  # whether alerts wait for a receiver of the policy


class _Facts(Struct):
    oversight: Oversight | None = None


def oversight_of(event: Event) -> Oversight:
    """Empty for any other event. On the server, a machine may have written anything."""
    try:
        return msgspec.json.decode(event.facts, type=_Facts).oversight or Oversight()
    except msgspec.DecodeError:
        return Oversight()
