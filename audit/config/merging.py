"""A user's configuration under the machine's policy: it can add and tighten, and the rest of it is ignored."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec.structs import replace

from audit.config.guard import BackupWindow, SelfProtectionSettings, each
from audit.config.redact import RedactSettings
from audit.config.rules import RuleSettings
from audit.config.schema import Config
from audit.config.usage import BudgetSettings

_STRICTNESS = ("observe", "enforce", "warn", "ask", "deny")
_ADDED = ("notify", "checker", "backup_window")
_NAMED = ("rule", "require")  # added too, but for those whose id is taken
_POLICY_ALONE = ("exception", "backup", "retention", "handover", "tool")
# A section that a user could loosen is theirs only while the policy has no use for any of these.
_ALSO_SERVES = {"code": ("php", "python_pipeline", "checker"), "prices": ("budget",)}


class InForce(NamedTuple):
    config: Config
    ignored: tuple[str, ...] = ()  # the user's keys


def merged(policy: Config, user: Config, *, root_ships: bool) -> InForce:
    merger = _Merger(policy, user, root_ships)
    sections = {name: merger.section(name) for name in user.sections}
    config = replace(policy, written=policy.written | user.written, **sections)
    return InForce(config, tuple(merger.ignored))


class _Merger:
    def __init__(self, policy: Config, user: Config, root_ships: bool) -> None:
        self._policy, self._user = policy, user
        self._used = policy.written | {name.replace("-", "_") for name in policy.rules.enable}
        self._held = {*self._used, *_POLICY_ALONE, *(["server"] if root_ships else [])}
        self._held |= {name for name, served in _ALSO_SERVES.items() if self._used.intersection(served)}
        self.ignored: list[str] = []

    def section(self, name: str) -> Any:
        ours, theirs = getattr(self._policy, name), getattr(self._user, name)
        by_key: dict[str, Callable[[Any, Any], Any]] = {
            "rules": self._rules,
            "budget": self._budget,
            "redact": _redact,
            "self_protection": _self_protection,
        }
        if name == "redact" and self._policy.require:  # its evidence is read from the redacted journal
            del by_key[name]
            self._held.add(name)
        if name in by_key:
            return by_key[name](ours, theirs)
        if name == "backup_window" and name in self._used:
            ours = ours or (BackupWindow(),)
        if name in _ADDED:
            return ours + theirs
        if name in _NAMED:
            taken = {each.id for each in ours}
            self.ignored += [f"{name} {each.id}" for each in theirs if each.id in taken]
            return ours + tuple(each for each in theirs if each.id not in taken)
        if name not in self._held:
            return theirs
        if theirs != ours:
            self.ignored.append(name)
        return ours

    def _rules(self, ours: RuleSettings, theirs: RuleSettings) -> RuleSettings:
        if set(theirs.disable) - set(ours.disable):
            self.ignored.append("rules.disable")
        stricter = {}
        for key in ("mode", "ask"):
            mine, wanted = getattr(ours, key), getattr(theirs, key)
            is_written = f"rules.{key}" in self._user.written
            if is_written and _STRICTNESS.index(wanted) < _STRICTNESS.index(mine):
                self.ignored.append(f"rules.{key}")
            elif is_written:
                stricter[key] = wanted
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
    return replace(ours, paths=each(ours.paths) + each(theirs.paths))
