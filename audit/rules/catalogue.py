"""Which rules there are, without the code that checks them."""

from collections.abc import Iterator

from msgspec import Struct

from audit.config.loading import KeyPath
from audit.config.schema import Config
from audit.config.section import suggestion
from audit.rules.groups import Group
from audit.rules.policy import Policy


class Catalogue(Struct, frozen=True, eq=False):
    groups: tuple[Group, ...]

    def groups_on(self, config: Config) -> list[str]:
        policy = Policy(config, self.groups)
        return [group.name for group in self.groups if policy.is_on(group.name)]

    def mistakes(self, config: Config) -> Iterator[tuple[KeyPath, str]]:
        """The keys that name no group and no rule."""
        named: list[tuple[KeyPath, str]] = [(("rules", "enable"), name) for name in config.rules.enable]
        named += [(("rules", "disable"), name) for name in config.rules.disable]
        named += [(("exception", at, "rule"), each.rule) for at, each in enumerate(config.exception)]
        return ((keys, problem) for keys, name in named if (problem := self.unknown(name, config)))

    def unknown(self, name: str, config: Config) -> str | None:
        """What to say if no group and no rule has this name."""
        if any(name == group.name for group in self.groups):  # the rules of some take a while to load
            return None
        known = {each for group in self.groups for each in (group.name, *group.rules(config))}
        return None if name in known else f"there is no rule or group `{name}`; {suggestion(name, known)}"
