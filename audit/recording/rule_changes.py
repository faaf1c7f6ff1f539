"""The events that tell how the rules in force have changed."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from audit.config.project_rules import project_rules
from audit.config.schema import WRITTEN, Config
from audit.recording.attaching import attach
from audit.system import machine
from storage.digest import sha256_of
from storage.event import NewEvent, origin
from storage.oversight_facts import OBSERVING, RULES, Oversight, Rules
from storage.reader import Reader
from storage.reads import oversight

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

NO_RULES = ("server", "notify", "retention", WRITTEN)

_latest: tuple[Config | None, dict[str, Any], str] = None, {}, ""


def rule_changes(
    reader: Reader, config: Config, get_redactor: Callable[[], "Redactor"], project: str | None = None
) -> Iterator[NewEvent]:
    """The defaults need no event until something else has been in force."""
    project = project and get_redactor().name(project)
    recorded = oversight.rule_editions(reader, project)
    settings, edition = _settings(config)
    if edition != recorded.get("rules", ""):
        yield _event(
            Rules(edition, tuple(_switched_off(config)), is_managed=machine.is_installed()), settings, get_redactor()
        )
    if project:
        own = msgspec.to_builtins(project_rules(project)[0])
        if edition_of(own) != recorded.get(project, ""):
            yield _event(Rules(edition_of(own), project=project), {"rule": own}, get_redactor())


def new_event(type: str, fact: Oversight) -> NewEvent:
    return NewEvent(type, origin() | {"oversight": msgspec.to_builtins(fact)})


def _event(rules: Rules, settings: dict[str, Any], redactor: "Redactor") -> NewEvent:
    event = new_event(RULES, Oversight(rules=rules))
    event.facts["payload"] = attach(event, redactor.value({"settings": msgspec.json.decode(_json(settings))}))
    return event


def _settings(config: Config) -> tuple[dict[str, Any], str]:
    """The sections that were written, and their edition. A configuration cannot be a cache's key."""
    global _latest
    if _latest[0] is not config:
        settings = {name: getattr(config, name) for name in config.sections if name not in NO_RULES}
        _latest = config, settings, edition_of(settings)
    return _latest[1:]


def edition_of(settings: object) -> str:
    return sha256_of(_json(settings))[:16] if settings else ""


def _json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


def _switched_off(config: Config) -> Iterator[str]:
    yield from config.rules.disable
    if config.rules.mode == "observe":
        yield OBSERVING
    if config.rules.ask == "warn":
        yield "questions"
    yield from dict.fromkeys(f"{exception.rule} (in part)" for exception in config.exception)
