"""A user's configuration under the machine's policy: it can add and tighten, and the rest of it is ignored."""

from collections.abc import Callable
from functools import partial
from operator import add
from typing import Any

from msgspec.structs import replace

from audit.config.guard import BackupWindow, SelfProtectionSettings, as_tuple
from audit.config.redact import RedactSettings
from audit.config.rules import RuleSettings
from audit.config.schema import Config, InForce
from audit.config.usage import BudgetSettings

_LEAST_STRICT_FIRST = {"mode": ("observe", "enforce"), "ask": ("warn", "ask", "deny")}
_POLICY_ALONE = ("exception", "backup", "retention", "handover", "tool")
# A section that a user could loosen is theirs only while the policy has no use for any of these.
_ALSO_SERVES = {"code": ("php", "python_pipeline", "checker"), "prices": ("budget",)}

_Windows = tuple[BackupWindow, ...]


def merged(policy: Config, user: Config, *, root_ships: bool) -> InForce:
    merger = _Merger(policy, user, root_ships)
    sections = {name: merger.section(name) for name in user.sections}
    config = replace(policy, written=policy.written | user.written, **sections)
    return InForce(config, tuple(merger.ignored))


class _Merger:
    def __init__(self, policy: Config, user: Config, root_ships: bool) -> None:
        self._policy, self._user = policy, user
        self._used = policy.written | {name.replace("-", "_") for name in policy.rules.enable}
        self.ignored: list[str] = []
        held = {*self._used, *_POLICY_ALONE}
        held |= {name for name, served in _ALSO_SERVES.items() if self._used.intersection(served)}
        if root_ships:
            held.add("server")
        self._ways: dict[str, Callable[[Any, Any], Any]] = {
            **{name: partial(self._held, name) for name in held},
            **{name: partial(self._added_by_id, name) for name in ("rule", "require")},
            "notify": add,
            "checker": add,
            "backup_window": self._backup_windows,
            "rules": self._rules,
            "budget": self._budget,
            "self_protection": _self_protection,
            # The evidence for a requirement is read from the redacted journal.
            "redact": partial(self._held, "redact") if policy.require else _redact,
        }

    def section(self, name: str) -> Any:
        ours, theirs = getattr(self._policy, name), getattr(self._user, name)
        return self._ways[name](ours, theirs) if name in self._ways else theirs

    def _held(self, name: str, ours: object, theirs: object) -> object:
        if theirs != ours:
            self.ignored.append(name)
        return ours

    def _added_by_id(self, name: str, ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> tuple[Any, ...]:
        taken = {each.id for each in ours}
        self.ignored += [f"{name} {each.id}" for each in theirs if each.id in taken]
        return ours + tuple(each for each in theirs if each.id not in taken)

    def _backup_windows(self, ours: _Windows, theirs: _Windows) -> _Windows:
        """A policy that only switches the group on has the default window."""
        if not ours and "backup_window" in self._used:
            return BackupWindow(), *theirs
        return ours + theirs

    def _rules(self, ours: RuleSettings, theirs: RuleSettings) -> RuleSettings:
        if set(theirs.disable) - set(ours.disable):
            self.ignored.append("rules.disable")
        stricter = {}
        for key, scale in _LEAST_STRICT_FIRST.items():
            if f"rules.{key}" not in self._user.written:
                continue
            if scale.index(getattr(theirs, key)) < scale.index(getattr(ours, key)):
                self.ignored.append(f"rules.{key}")
            else:
                stricter[key] = getattr(theirs, key)
        disable = tuple(name for name in ours.disable if name not in theirs.enable)
        return replace(ours, enable=ours.enable + theirs.enable, disable=disable, **stricter)

    def _budget(self, ours: BudgetSettings, theirs: BudgetSettings) -> BudgetSettings:
        limits = {}
        for key in ours.__struct_fields__:
            wanted = getattr(theirs, key)
            limits[key] = min(filter(None, (getattr(ours, key), wanted)), default=None)
            if wanted and wanted != limits[key]:
                self.ignored.append(f"budget.{key}")
        return BudgetSettings(**limits)


def _redact(ours: RedactSettings, theirs: RedactSettings) -> RedactSettings:
    return replace(ours, keys=ours.keys + theirs.keys, patterns=ours.patterns + theirs.patterns)


def _self_protection(ours: SelfProtectionSettings, theirs: SelfProtectionSettings) -> SelfProtectionSettings:
    return replace(ours, paths=as_tuple(ours.paths) + as_tuple(theirs.paths))
