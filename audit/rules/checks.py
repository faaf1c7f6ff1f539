"""The interface that the subjects plug into."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from audit.model.verdict import Verdict
from audit.rules.catalogue import Catalogue
from audit.rules.context import Context
from audit.rules.groups import Group
from audit.rules.policy import Policy
from storage.call_facts import Moment


class Check(Struct, frozen=True):
    function: Callable[[Context], Iterable[Verdict] | None]
    moments: tuple[Moment, ...]
    groups: tuple[Group, ...] = ()  # it runs while a rule of one of these is on; with none, always
    is_about_the_session: bool = False  # it judges how the work has gone so far, whatever the call is
    is_moot_once_denied: bool = False  # it goes through whole folders, only to ask

    @property
    def name(self) -> str:
        return f"{self.function.__module__}:{self.function.__name__}"

    def is_due(self, context: Context) -> bool:
        return context.call.moment in self.moments and self.is_in_use(context.policy)

    def is_in_use(self, policy: Policy) -> bool:
        return not self.groups or any(map(policy.is_in_use, self.groups))


class Rulebook(Catalogue, frozen=True, eq=False):
    checks: tuple[Check, ...]  # they judge and change nothing, so `audit check` can run them too
    steps: tuple[Check, ...]  # they act, after the checks, and only for a call that is not denied
