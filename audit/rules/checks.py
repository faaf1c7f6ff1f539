"""The interface that the subjects plug into."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from audit.config.loading import KeyPath
from audit.config.schema import Config
from audit.config.section import suggestion
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.rules.groups import Group
from audit.rules.policy import Policy
from storage.call_facts import Moment


class Check(Struct, frozen=True):
    function: Callable[[Context], Iterable[Verdict] | None]
    moments: tuple[Moment, ...]
    groups: tuple[Group, ...] = ()  # it runs while a rule of one of these is on; with none, always
    is_about_the_session: bool = False  # it judges how the work has gone so far, whatever the call is

    @property
    def name(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    def is_due(self, context: Context) -> bool:
        return context.call.moment in self.moments and self.is_in_use(context.policy)

    def is_in_use(self, policy: Policy) -> bool:
        return not self.groups or any(map(policy.is_in_use, self.groups))


class Rulebook(Struct, frozen=True, eq=False):
    groups: tuple[Group, ...]
    checks: tuple[Check, ...]  # they judge and change nothing, so `audit check` can run them too
    steps: tuple[Check, ...]  # they act, after the checks, and only for a call that is not denied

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
        known = {each for group in self.groups for each in (group.name, *group.rules(config))}
        return None if name in known else f"there is no rule or group `{name}`; {suggestion(name, known)}"
