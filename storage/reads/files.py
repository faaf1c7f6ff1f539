"""What the journal knows about files: their states around each call, their versions and their contents."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from storage.event import Content
from storage.file_state import State
from storage.projections.files import read_state
from storage.reader import Reader
from storage.route import Route, machine_of


class FileChange(NamedTuple):
    path: str
    timestamp: str
    call_id: int | None
    session_id: str | None
    tool_use_id: str | None
    changed: bool | None  # None until the call's end is known
    before_version: int | None
    after_version: int | None
    before: State | None
    after: State | None


class VersionOrigin(NamedTuple):
    call_id: int | None
    is_held: bool  # its content is not erased


_RECENT_CHANGES = 20_000
_ONLY_IGNORED = "SELECT 1 FROM file_contents WHERE digest = ?1 AND is_ignored"
_CHANGES = """SELECT file_path, timestamp, call_id, session_id, tool_use_id, changed, before_version, after_version,
    before_state, after_state FROM file_changes AS listed WHERE """


def open_states(reader: Reader, call_id: int) -> list[State]:
    """Those from before a call that has not ended."""
    sql = "SELECT before_state FROM file_changes WHERE call_id = ? AND changed IS NULL ORDER BY id"
    return [read_state(text) for (text,) in reader.tuples(sql, (call_id,))]


def changes_by_call(reader: Reader, call_id: int) -> list[FileChange]:
    return _changes(reader, "call_id = ? AND changed ORDER BY file_path", call_id)


def changes_around(reader: Reader, path: str, file: str) -> list[FileChange]:
    """Of `path`, which is the file or a folder around it. A folder counts for the calls that do not name the file."""
    unnamed = "NOT EXISTS (SELECT 1 FROM file_changes WHERE call_id = listed.call_id AND file_path = ?2)"
    return _changes(reader, f"file_path = ?1 AND (?1 = ?2 OR {unnamed}) ORDER BY id", path, file)


def last_change_of_content(reader: Reader, path: str) -> FileChange | None:
    condition = "file_path = ? AND changed AND before_digest IS NOT after_digest ORDER BY seq DESC LIMIT 1"
    return next(iter(_changes(reader, condition, path)), None)


def last_state_of_version(reader: Reader, path: str, version: int) -> State | None:
    """A new mode alone makes no version, so a version's mode is the one that it had when a call last changed it."""
    condition = "file_path = ? AND before_version = ? AND changed AND call_id IS NOT NULL ORDER BY id DESC LIMIT 1"
    return next((change.before for change in _changes(reader, condition, path, version)), None)


def last_route(reader: Reader, path: str) -> Route:
    """By which a file on another machine was last reached."""
    states = (
        change.before or change.after for change in _changes(reader, "file_path = ? ORDER BY id DESC LIMIT 1", path)
    )
    return next((state.place for state in states if state), ())


def machines_of_call(reader: Reader, call_id: int) -> set[str]:
    """Those of which it has states."""
    sql = """SELECT DISTINCT json_extract(before_state, '$.place') FROM file_changes
        WHERE call_id = ? AND file_path NOT LIKE '/%'"""
    return {machine_of(msgspec.json.decode(text, type=Route)) for (text,) in reader.tuples(sql, (call_id,)) if text}


def recent_routes(reader: Reader) -> list[Route]:
    """To other machines, among the latest changes, oldest first."""
    sql = """SELECT json_extract(before_state, '$.place') AS place FROM file_changes
        WHERE id > (SELECT MAX(id) - ? FROM file_changes) AND place IS NOT NULL GROUP BY place ORDER BY MAX(id)"""
    return [msgspec.json.decode(text, type=Route) for (text,) in reader.tuples(sql, (_RECENT_CHANGES,))]


def was_changed_by_a_call(reader: Reader, path: str) -> bool:
    sql = "SELECT 1 FROM file_changes WHERE file_path = ? AND changed AND call_id IS NOT NULL LIMIT 1"
    return bool(reader.value(sql, (path,)))


def version_origins(reader: Reader, path: str) -> dict[int, VersionOrigin]:
    """By the version's id."""
    sql = "SELECT id, call_id, content_hash IN (SELECT digest FROM contents) FROM file_versions WHERE file_path = ?"
    return {id: VersionOrigin(call_id, is_held) for id, call_id, is_held in reader.tuples(sql, (path,))}


def owner_of_version(reader: Reader, id: int) -> tuple[int | None, int | None]:
    uid, gid = reader.first("SELECT uid, gid FROM file_versions WHERE id = ?", (id,))
    return uid, gid


def versions_with(reader: Reader, digests: list[str]) -> list[tuple[str, int]]:
    """Path and number of each version that has one of these contents."""
    sql = """SELECT file_path, version FROM file_versions
        WHERE content_hash IN (SELECT value FROM json_each(?)) ORDER BY 1, 2"""
    return list(reader.tuples(sql, (msgspec.json.encode(digests).decode(),)))


def any_without_version(reader: Reader, digests: list[str]) -> bool:
    sql = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT content_hash FROM file_versions) LIMIT 1"
    return bool(reader.value(sql, (msgspec.json.encode(digests).decode(),)))


def open_contents(reader: Reader, after_seq: int) -> Iterator[Content]:
    """Of the versions since that event, those that do not count as secret."""
    sql = """SELECT * FROM contents WHERE digest IN (SELECT content_hash FROM file_versions WHERE origin_seq > ?)
        AND digest NOT IN (SELECT digest FROM secret_contents)
        AND digest NOT IN (SELECT digest FROM file_contents WHERE is_ignored)"""
    return map(Content._make, reader.tuples(sql, (after_seq,)))


def is_held(reader: Reader, digest: str) -> bool:
    return bool(reader.value("SELECT 1 FROM contents WHERE digest = ?", (digest,)))


def is_secret(reader: Reader, digest: str | None) -> bool:
    return bool(reader.value(f"SELECT 1 FROM secret_contents WHERE digest = ?1 UNION ALL {_ONLY_IGNORED}", (digest,)))


def is_withheld(reader: Reader, digest: str) -> bool:
    """Even from a server that takes secret files."""
    return bool(reader.value(f"SELECT 1 FROM withheld_contents WHERE digest = ?1 UNION ALL {_ONLY_IGNORED}", (digest,)))


def _changes(reader: Reader, condition: str, *parameters: object) -> list[FileChange]:
    return [
        FileChange._make((*columns, before and read_state(before), after and read_state(after)))
        for *columns, before, after in reader.tuples(_CHANGES + condition, parameters)
    ]
