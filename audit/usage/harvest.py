"""A piece of a transcript as events, like those that the hooks record."""

import os
from collections.abc import Iterator

import msgspec

from audit.model.actions import Action, Run
from audit.model.assistant import Assistant
from audit.model.command import Reading as Commands
from audit.model.record import MAX_PATH_CHARS, Entry, Piece
from audit.recording.attaching import attach
from audit.recording.facts import call_fact, redacted_texts
from audit.recording.fingerprints import fingerprint
from audit.recording.marks import Marks
from audit.recording.secret_commands import may_mark
from audit.recording.targets import recordable_targets, words_alone
from audit.redact.redactor import Redactor
from audit.shell.reader import read
from audit.usage.imported import CALL, PROMPT, READ, Harvest, imported
from audit.usage.unread import key_of, mark_at
from storage.event import NewEvent, origin
from storage.usage_facts import Extent, Position, Reading

_RESPONSES_PER_EVENT = 100  # an event is folded under the lock that hooks wait for


def harvest(
    piece: Piece, assistant: Assistant, redactor: Redactor, extent: Extent, since_us: int = 0, key: bytes | None = None
) -> Harvest:
    """With the `key` of fingerprints, each call has one."""
    try:
        with open(piece.path, "rb", buffering=1 << 20) as file:
            stretch = assistant.transcripts.read(file, piece, since_us, with_calls=extent != "usage")
            mark = mark_at(file, stretch.offset)
    except FileNotFoundError:
        return Harvest([], [])
    except OSError as error:
        return Harvest([], [], f"{os.fsencode(piece.path).decode(errors='backslashreplace')}: {error.strerror}")
    if stretch.offset == piece.start:
        return Harvest([], [])
    last = stretch.readings[stretch.session] = stretch.readings.pop(stretch.session, Reading())
    last.position = Position(key_of(piece.path), extent, stretch.offset, mark, piece.modified_us)
    last.skipped_lines, last.unknown_lines = stretch.skipped_lines, stretch.unknown_lines
    redactor.known.refresh()
    edition = redactor.known.edition
    calls = [_event(assistant.name, entry, redactor, key) for entry in stretch.entries]
    readings = [event for each in stretch.readings.items() for event in reading_events(assistant.name, *each)]
    projects = {session: redactor.path(folder, folder)[:MAX_PATH_CHARS] for session, folder in stretch.folders.items()}
    for event in (*calls, *readings):
        if project := projects.get(event.facts["session"]) or projects.get(stretch.session):
            event.facts["project"] = project
    return Harvest(calls, readings, edition=edition)


def marks_of(action: Action, cwd: str | None, redactor: Redactor) -> Marks | None:
    """The files of that time are gone, so only the call's own words count."""
    if not isinstance(action, Run):
        return Marks(action, Commands(), redactor, on_disk=False) if action.paths else None
    if not may_mark(action.command):
        return None
    return Marks(action, read(action.command, cwd or "/", {}, dialect=action.dialect), redactor, on_disk=False)


def _event(assistant: str, entry: Entry, redactor: Redactor, key: bytes | None) -> NewEvent:
    report = entry.report
    report.tool = report.tool and redactor.name(report.tool)
    texts = redacted_texts(report, marks_of(report.action, entry.cwd, redactor), redactor)
    call = call_fact(report, texts)
    if isinstance(report.action, Run):
        call["targets"] = recordable_targets(words_alone(report.action), redactor)
    if key and report.tool:
        call["fingerprint"] = fingerprint(report.given, key)
    if entry.uuid:
        call["uuid"] = entry.uuid
    if entry.answered_us:
        call["answered_us"] = entry.answered_us
    cwd = entry.cwd and redactor.name(entry.cwd)[:MAX_PATH_CHARS]
    if report.action.kind == "edit" and report.action.paths:
        call["path"] = redactor.path(report.action.paths[0], entry.cwd or "/")[:MAX_PATH_CHARS]
    event = imported(CALL if report.id else PROMPT, assistant, entry.session, entry.time_us, call)
    if report.stage != "answer":
        call["request"] = attach(event, texts.request)
    if texts.response is not None:
        call["response"] = attach(event, texts.response)
    known = {"agent": entry.agent, "prompt_id": entry.prompt_id, "cwd": cwd}
    event.facts |= {name: value for name, value in known.items() if value}
    return event


def reading_events(assistant: str, session: str, reading: Reading) -> Iterator[NewEvent]:
    parts = []
    while len(reading.responses) > _RESPONSES_PER_EVENT:
        parts.append(Reading(reading.responses[:_RESPONSES_PER_EVENT]))
        del reading.responses[:_RESPONSES_PER_EVENT]
    for part in (*parts, reading):
        yield NewEvent(
            READ, {**origin(), "assistant": assistant, "session": session, "reading": msgspec.to_builtins(part)}
        )
