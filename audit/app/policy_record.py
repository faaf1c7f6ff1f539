"""Recording, under a system install, which file has changed the rules and how, and whether the policy is sound."""

from collections.abc import Iterator

import msgspec

from audit.app.catalogue import CATALOGUE
from audit.config.guard import as_tuple
from audit.config.loading import layers
from audit.config.schema import Config
from audit.recording.rule_changes import NO_RULES, edition_of, new_event
from audit.redact.redactor import Redactor
from audit.system.home import Home
from storage.event import NewEvent
from storage.oversight_facts import POLICY, Oversight, PolicyChange, PolicyState, Terms
from storage.reader import Reader
from storage.reads import oversight


def policy_changes(home: Home, reader: Reader, redactor: Redactor) -> Iterator[NewEvent]:
    policy, own, ignored, mistake = layers(home, CATALOGUE.mistakes)
    owns = {term: edition for term, edition in _terms(own).items() if term not in NO_RULES}
    now = PolicyState(_terms(policy), owns, ignored, mistake and redactor.text(mistake))
    recorded = oversight.latest(reader, "policy").policy
    before = recorded.now if recorded else PolicyState()
    if now != before:
        yield new_event(POLICY, Oversight(policy=PolicyChange(before, now)))


def _terms(config: Config) -> Terms:
    return {term: edition_of([value]) for name in config.sections for term, value in _parts(config, name)}


def _parts(config: Config, name: str) -> Iterator[tuple[str, object]]:
    if name == "rules":
        for key, value in msgspec.structs.asdict(config.rules).items():
            if f"rules.{key}" in config.written:
                yield from ((f"rules.{key} {each}", each) for each in as_tuple(value))
    elif name in ("rule", "require"):
        yield from ((f"{name} {each.id}", each) for each in getattr(config, name))
    else:
        yield name, getattr(config, name)
