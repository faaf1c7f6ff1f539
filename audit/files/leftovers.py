"""What calls did, or may have done, that an undo does not take back."""

import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

from audit.config.remote import RemoteSettings
from audit.files.births import is_new
from audit.files.lasting import changes_history, moves_own_head, told_of, told_of_ref, way_back
from audit.files.remote.unsaved import Unsaved
from audit.files.repositories import git_folder
from audit.files.survey import lies_in
from audit.files.unknown import moves_head, unknown_in
from audit.model.actions import Run
from audit.model.assistant import Assistants
from audit.model.command import Command, Reading, is_known
from audit.shell.reader import read
from storage.clock import microseconds, parse_timestamp
from storage.reader import Reader
from storage.reads import changes, files, watched
from storage.reads.calls import RecordedCall
from storage.reads.changes import Selection

Kind = Literal[
    "lasting",  # a commit, a push, a change on another machine that was not saved
    "unknown",  # no mirror covered it
    "outside",  # a mirror did, and so only what it may have done beyond the project is left
]


class Leftover(NamedTuple):
    call_id: int
    kind: Kind
    text: str
    way_back: str | None = None


def leftovers(reader: Reader, selection: Selection, assistants: Assistants, remote: RemoteSettings) -> list[Leftover]:
    """Each once, with its first call."""
    found: dict[tuple[object, ...], Leftover] = {}
    for call in changes.acting_calls(reader, selection):
        for leftover in _of_call(reader, call, assistants, remote):
            found.setdefault(leftover[1:], leftover)
    return list(found.values())


def _of_call(reader: Reader, call: RecordedCall, assistants: Assistants, remote: RemoteSettings) -> Iterator[Leftover]:
    was_watched = watched.was_watched(reader, call.id)
    kind: Kind = "outside" if was_watched else "unknown"
    run = assistants[call.assistant].wire.action_of(call.tool, call.input, call.cwd or "/")
    reading = read(run.command, call.cwd or "/", os.environ, dialect=run.dialect) if isinstance(run, Run) else Reading()
    head = watched.moved_head(reader, call.id)
    seen = {"HEAD": told_of(head)} if head else {}
    seen |= {ref["name"]: told_of_ref(ref) for ref in watched.moved_refs(reader, call.id)}
    yield from (Leftover(call.id, "lasting", *told) for told in seen.values())
    if not isinstance(run, Run):
        yield from () if was_watched is None else [Leftover(call.id, kind, call.tool)]
        return
    if not call.request:
        yield Leftover(call.id, kind, "(a command whose text was erased)")
        return
    unknown = list(unknown_in(reading))
    unknown_ids = set(map(id, unknown))
    elsewhere = Unsaved(run.command, reading, remote, files.machines_of_call(reader, call.id))
    is_at_rest = bool(was_watched) and not seen and "GIT_" not in run.command and _was_observed(call, reading)
    for command in reading.commands:
        is_unknown = id(command) in unknown_ids and not elsewhere.is_all_saved(command)
        if reason := elsewhere.reason(command):
            yield Leftover(call.id, "lasting", f"{_text(command)}  ({reason})")
        elif _lasts(command, is_at_rest) or (is_unknown and not command.is_local):
            back = way_back(command, watched.output_of(reader, call.id), seen)
            yield Leftover(call.id, "lasting", _text(command), back)
        elif is_unknown:
            yield Leftover(call.id, kind, _text(command))
    if reading.gaps:
        yield Leftover(call.id, kind, "(a command that could not be read in full)")
    elif was_watched is False and not unknown and reading.commands:
        yield Leftover(call.id, kind, "; ".join(map(_text, reading.commands[:3])))


def _was_observed(call: RecordedCall, reading: Reading) -> bool:
    """Whether it worked in one repository of the project, whose reflog would show a commit."""
    folders = {each.cwd for each in reading.commands if each.is_local and each.program != "cd"}
    if not all(is_known(folder) and lies_in({call.project or "/"}, folder) for folder in folders):
        return False
    log, *others = {f"{git_folder(folder)}/logs/HEAD" for folder in folders} or {""}
    return not others and os.path.exists(log) and not is_new(log, microseconds(parse_timestamp(call.timestamp)))


def _lasts(command: Command, is_at_rest: bool) -> bool:
    """Where the refs are at rest, a commit has failed, and reverting it would take back another."""
    return changes_history(command, moves_head=moves_head(command)) and not (is_at_rest and moves_own_head(command))


def _text(command: Command) -> str:
    return " › ".join([*command.place.way, str(command)])
