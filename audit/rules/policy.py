"""What the configuration makes of the rules: which are on, and how hard they bite."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from audit.config.section import suggestion
from audit.rules import catalog
from audit.rules.model import Check, Group, Verdict

if TYPE_CHECKING:
    from audit.config.schema import Config

_UNATTENDED = {
    "deny": "\nNobody can be asked in this session, so it is denied. `audit handover new` prepares it for the user.",
    "warn": "\nNobody can be asked in this session, so it goes ahead. Mention it in your report.",
}


class Policy:
    def __init__(self, config: "Config") -> None:
        self._config, self._settings = config, config.rules
        self._on = {group.name for group in catalog.GROUPS if self._is_wanted(group)}
        single_rules = set(self._settings.enable) - {group.name for group in catalog.GROUPS}
        self._in_use = self._on | {
            group.name for group in catalog.GROUPS if single_rules and single_rules & group.rules(config).keys()
        }

    def is_on(self, group: str | None, rule: str | None = None) -> bool:
        """A rule's own id outweighs its group, and `disable` outweighs `enable`."""
        if group is None:
            return True
        return rule not in self._settings.disable and (rule in self._settings.enable or group in self._on)

    def active(self, checks: Iterable[Check]) -> list[Check]:
        return [check for check in checks if not check.groups or not self._in_use.isdisjoint(check.groups)]

    def apply(self, verdict: Verdict) -> Verdict | None:
        if not self.is_on(verdict.group, verdict.rule):
            return None
        if verdict.decision == "ask" and self._settings.ask != "ask":
            verdict = replace(
                verdict, decision=self._settings.ask, reason=verdict.reason + _UNATTENDED[self._settings.ask]
            )
        return replace(verdict, observed=self._settings.mode == "observe")

    def unknown_names(self) -> Iterator[tuple[str, str]]:
        """The keys of `[rules]` that name no group and no rule, each with its problem."""
        for key in ("enable", "disable"):
            yield from ((key, problem) for name in getattr(self._settings, key) if (problem := self.unknown(name)))

    def unknown(self, name: str) -> str | None:
        """What to say if no group and no rule has this name."""
        groups = {group.name for group in catalog.GROUPS}
        if name in groups or any(name in group.rules(self._config) for group in catalog.GROUPS):
            return None
        known = groups.union(*(group.rules(self._config) for group in catalog.GROUPS))
        return f"there is no rule or group `{name}`; {suggestion(name, known)}"

    def _is_wanted(self, group: Group) -> bool:
        is_written = not self._config.written.isdisjoint(group.sections)
        wanted = group.on_by_default or is_written or group.name in self._settings.enable
        return wanted and group.name not in self._settings.disable
