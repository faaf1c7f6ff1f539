"""What is new in the transcripts, cut into pieces that any process can turn into events."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING, BinaryIO, NamedTuple
from zlib import crc32

import msgspec

from storage.event import NewEvent, origin
from storage.reader import Reader
from storage.usage_facts import Position, Reading, Scope

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

READ = "TranscriptRead"

_PIECE_BYTES = 4 << 20
_MARK_BYTES = 1024
_RESPONSES_PER_EVENT = 100  # an event is folded under the lock that hooks wait for


class Piece(NamedTuple):
    path: str
    start: int
    end: int
    modified_us: int


class Harvest(NamedTuple):
    """The readings come last, since they say that the piece is done."""

    calls: list[NewEvent]
    readings: list[NewEvent]
    problem: str | None = None  # why the file could not be read


def unread(reader: Reader, paths: Iterable[str], scope: Scope, since_us: int = 0) -> Iterator[Piece]:
    """Older sessions first, and each before its subagents: the first to show a call or a folder keeps it."""
    files = {}
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                files[path] = Piece(path, 0, status.st_size, status.st_mtime_ns // 1000)

    def age(file: Piece) -> tuple[bool, int, str]:
        main = files.get(file.path.partition("/subagents/")[0] + ".jsonl", file)
        return "/agent-" in main.path, main.modified_us, file.path

    changed = (
        file._replace(start=_read_up_to(reader, file, scope)) for file in files.values() if file.modified_us >= since_us
    )
    for file in sorted((file for file in changed if file.start < file.end), key=age):
        with suppress(OSError):
            yield from _cut(file)


def harvest(piece: Piece, redactor: "Redactor", scope: Scope, since_us: int = 0) -> Harvest:
    from audit.claude.events import MAX_PATH_CHARS
    from audit.claude.transcript import Stretch, session_of
    from audit.claude.transcript_calls import CallReader
    from audit.claude.transcript_usage import UsageReader

    usage, calls = UsageReader(since_us), CallReader(redactor)
    try:
        with open(piece.path, "rb", buffering=1 << 16) as file:
            stretch = Stretch(file, piece.start, piece.end, session_of(piece.path), piece.modified_us)
            for said in stretch:
                if said.time_us >= since_us:
                    usage.take(said)
                    if scope != "usage":
                        calls.take(said)
            position = Position(_key(piece.path), scope, stretch.offset, _mark(file, stretch.offset), piece.modified_us)
    except FileNotFoundError:
        return Harvest([], [])
    except OSError as error:
        return Harvest([], [], f"{piece.path}: {error.strerror}")
    if stretch.offset == piece.start:
        return Harvest([], [])

    last = usage.readings[stretch.session] = usage.readings.pop(stretch.session, Reading())
    last.position, last.skipped_lines = position, stretch.skipped_lines
    found = Harvest(calls.events(), [event for each in usage.readings.items() for event in _events(*each)])
    projects = {session: redactor.text(folder)[:MAX_PATH_CHARS] for session, folder in stretch.folders.items()}
    for event in (*found.calls, *found.readings):
        if project := projects.get(event.facts["session"]) or projects.get(stretch.session):
            event.facts["project"] = project
    return found


def _events(session: str, reading: Reading) -> Iterator[NewEvent]:
    parts = []
    while len(reading.responses) > _RESPONSES_PER_EVENT:
        parts.append(Reading(reading.responses[:_RESPONSES_PER_EVENT]))
        del reading.responses[:_RESPONSES_PER_EVENT]
    for part in (*parts, reading):
        yield NewEvent(READ, {**origin(), "session": session, "reading": msgspec.to_builtins(part)})


def _read_up_to(reader: Reader, file: Piece, scope: Scope) -> int:
    """A file that shrank or was rewritten is read again from its start."""
    sql = "SELECT offset, mark, modified_us FROM transcripts WHERE file = ? AND scope IN (?, 'all') ORDER BY 1 DESC"
    for offset, mark, modified_us in reader.db.execute(sql, (_key(file.path), scope)).fetchall():
        if (offset, modified_us) == (file.end, file.modified_us):
            return file.end
        with suppress(OSError), open(file.path, "rb") as opened:
            if offset <= file.end and _mark(opened, offset) == mark:
                return int(offset)
    return 0


def _cut(file: Piece) -> Iterator[Piece]:
    """Pieces end where a line does."""
    while file.end - file.start > _PIECE_BYTES:
        from audit.claude.transcript import skip_line

        with open(file.path, "rb") as opened:
            opened.seek(file.start + _PIECE_BYTES)
            if not skip_line(opened) or opened.tell() >= file.end:
                break
            yield file._replace(end=opened.tell())
            file = file._replace(start=opened.tell())
    yield file


def _key(path: str) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:32]


def _mark(file: BinaryIO, offset: int) -> int:
    start = file.seek(max(0, offset - _MARK_BYTES))
    return crc32(file.read(offset - start))
