"""Every change of the rules in force becomes an event, ahead of the first call that they judge."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

import msgspec

from audit.config.loading import ignored_keys
from audit.config.schema import WRITTEN, Config
from audit.guard.own_rules import project_rules
from audit.recording.facts import attach
from audit.redact.redactor import Redactor
from audit.rules.context import Context
from audit.system import machine
from audit.system.background import ensure_running
from storage.errors import JournalError
from storage.event import NewEvent, origin
from storage.oversight_facts import OBSERVING, RULES, Oversight, Rules
from storage.reader import Reader
from storage.reads import oversight

NO_RULES = ("server", "notify", "retention", WRITTEN)
_PATIENCE = 0.2

_latest: tuple[Config | None, dict[str, Any], str] = None, {}, ""


def oversee(context: Context) -> None:
    """Where the journal cannot be used, a later call makes up for it."""
    call, config = context.call, context.config
    project = call.project if call.moment == "before" else None
    with suppress(JournalError):
        if events := list(rule_changes(context.journal.reader(_PATIENCE), config, context.redactor, project)):
            context.reader()  # the tables must be current, or each call would repeat these
            context.journal.append(*events, patience=_PATIENCE)
    if call.moment == "start" and (ignored := ignored_keys(context.home)):
        context.tell(ignored)
    if config.notify or config.server.live or config.retention.days:
        context.outbox.afterwards.append(partial(_keep_following, context))


def rule_changes(reader: Reader, config: Config, redactor: Redactor, project: str | None = None) -> Iterator[NewEvent]:
    """The defaults need no event until something else has been in force."""
    project = project and redactor.name(project)
    recorded = oversight.rule_editions(reader, project)
    settings, edition = _settings(config)
    if edition != recorded.get("rules", ""):
        yield _event(
            Rules(edition, tuple(_switched_off(config)), is_managed=machine.is_installed()), settings, redactor
        )
    if project:
        own = msgspec.to_builtins(project_rules(project)[0])
        if edition_of(own) != recorded.get(project, ""):
            yield _event(Rules(edition_of(own), project=project), {"rule": own}, redactor)


def new_event(type: str, fact: Oversight) -> NewEvent:
    return NewEvent(type, origin() | {"oversight": msgspec.to_builtins(fact)})


def _keep_following(context: Context) -> None:
    if context.config.notify or not machine.is_installed():  # root's job ships and prunes
        ensure_running("follow", context.home)


def _event(rules: Rules, settings: dict[str, Any], redactor: Redactor) -> NewEvent:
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
    return sha256(_json(settings)).hexdigest()[:16] if settings else ""


def _json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=str)


def _switched_off(config: Config) -> Iterator[str]:
    yield from config.rules.disable
    if config.rules.mode == "observe":
        yield OBSERVING
    if config.rules.ask == "warn":
        yield "questions"
    yield from dict.fromkeys(f"{exception.rule} (in part)" for exception in config.exception)
