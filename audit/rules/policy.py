"""What the configuration makes of the rules: which are on, and how hard they bite."""

from collections.abc import Iterable

from msgspec.structs import replace

from audit.config.schema import Config
from audit.model.verdict import Verdict
from audit.rules.groups import Group

_UNATTENDED = {
    "deny": "\nNobody can be asked in this session, so it is denied. `audit handover new` prepares it for the user.",
    "warn": "\nNobody can be asked in this session, so it goes ahead. Mention it in your report.",
}


class Policy:
    def __init__(self, config: Config, groups: Iterable[Group]) -> None:
        self._config, self._settings = config, config.rules
        by_name = {group.name: group for group in groups}
        self._on = {name for name, group in by_name.items() if self._is_wanted(group)}
        self._in_use = set(self._on)
        if single_rules := set(self._settings.enable) - by_name.keys():
            self._in_use |= {name for name, group in by_name.items() if single_rules & group.rules(config).keys()}

    def is_on(self, group: str | None, rule: str | None = None) -> bool:
        """A rule's own id outweighs its group, and `disable` outweighs `enable`."""
        if group is None:
            return True
        return rule not in self._settings.disable and (rule in self._settings.enable or group in self._on)

    def is_in_use(self, group: Group) -> bool:
        """Whether it is on, or one of its rules is."""
        return group.name in self._in_use

    def apply(self, verdict: Verdict) -> Verdict | None:
        if not self.is_on(verdict.group, verdict.rule):
            return None
        if verdict.decision == "ask" and self._settings.ask != "ask":
            verdict = replace(
                verdict, decision=self._settings.ask, reason=verdict.reason + _UNATTENDED[self._settings.ask]
            )
        return replace(verdict, observed=self._settings.mode == "observe")

    def _is_wanted(self, group: Group) -> bool:
        is_written = not self._config.written.isdisjoint(group.sections)
        wanted = group.on_by_default or is_written or group.name in self._settings.enable
        return wanted and group.name not in self._settings.disable
