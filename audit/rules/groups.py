"""Rules that are switched on and off together."""

from collections.abc import Callable, Mapping

from msgspec import Struct

from audit.config.schema import Config


class Group(Struct, frozen=True):
    name: str
    summary: str
    rules: Callable[[Config], Mapping[str, str]]  # each rule's id, with what it stops
    on_by_default: bool = False
    sections: tuple[str, ...] = ()  # writing one of these switches the group on


def single_rule(name: str, summary: str) -> Group:
    """A group that is one rule of the same name, with a section of that name."""
    return Group(name, summary, lambda _: {name: summary}, sections=(name.replace("-", "_"),))
