"""The versions of one file, in the journal or on the server."""

import os
from hashlib import sha256

from audit.files.plan import Step, read_now
from audit.files.wording import SKIP_REASONS
from storage.errors import Failure
from storage.file_state import State, path_text
from storage.projections.files import read_state
from storage.reader import Reader, Row, Source

COLUMNS = "id file_path content_hash version file_size changed_at reason host session_id tool_use_id file_mode".split()

_VERSIONS = f"SELECT {', '.join(COLUMNS)} FROM file_backup_history WHERE file_path = :path ORDER BY version"
_CALLS = """SELECT file_versions.id, call_id, content_hash IN (SELECT digest FROM contents) FROM file_versions
    WHERE file_path = ?"""
_STATES = """SELECT timestamp, call_id, session_id, tool_use_id, changed, before_state, after_state
    FROM file_changes AS listed WHERE file_path = :path AND (:path = :file
        OR NOT EXISTS (SELECT 1 FROM file_changes WHERE call_id = listed.call_id AND file_path = :file)) ORDER BY id"""
# A new mode alone makes no version, so a version's mode is the one that it had when a call last changed it.
_LAST_STATE = """SELECT before_state FROM file_changes
    WHERE file_path = ? AND before_version = ? AND changed AND call_id IS NOT NULL ORDER BY id DESC LIMIT 1"""
_LAST_CHANGE = """SELECT before_version, after_version, before_state, after_state FROM file_changes
    WHERE file_path = ? AND changed AND before_digest IS NOT after_digest ORDER BY seq DESC LIMIT 1"""
_NEW_FILE_MODE = 0o600  # for rows of the old scripts, which have none


class History:
    def __init__(self, source: Source, typed: str) -> None:
        self._source = source
        self._local = source if isinstance(source, Reader) else None
        for self.path in _meanings(typed):
            self._key = path_text(self.path)
            rows = source.rows(_VERSIONS, {"path": self._key})
            self.versions = [row for row in rows if row["file_path"] == self._key]  # MySQL ignores trailing spaces
            if self.versions:
                break

    def entries(self) -> list[Row]:
        """The versions; and from the journal, each with its call, also deletions and what was skipped."""
        rows = [row | {"call_id": None, "note": None} for row in self.versions]
        if not self._local:
            return rows
        calls = {id: (call, is_held) for id, call, is_held in self._local.tuples(_CALLS, (self._key,))}
        for row in rows:
            row["call_id"], is_held = calls.get(row["id"], (None, True))
            row["note"] = None if is_held else "content erased"
        return rows

    def gaps(self) -> list[Row]:
        """Moments without a version: the file was deleted, or it or a folder around it was skipped."""
        rows, path = [], self.path
        while self._local and path != "/":
            names = {"path": path_text(path), "file": self._key}
            for time, call, session, id, changed, *texts in self._local.tuples(_STATES, names):
                before, after = (text and read_state(text) for text in texts)
                skipped = (before and before.skipped) or (after and after.skipped)
                if skipped and (changed or not (before and before.tentative)):
                    note = f"skipped: {'it' if path == self.path else path_text(path)} {SKIP_REASONS[skipped]}"
                elif changed and path == self.path and after and after.kind == "absent":
                    note = "deleted"
                else:
                    continue
                known = {"changed_at": time, "call_id": call, "session_id": session, "tool_use_id": id, "note": note}
                rows.append(dict.fromkeys(COLUMNS) | {"file_path": self._key} | known)
            path = os.path.dirname(path)
        return rows

    def last_change(self) -> tuple[int, int]:
        """From which version to which; 0 stands for no file."""
        latest = self.version(None)["version"]
        if self._local and (row := self._local.first(_LAST_CHANGE, (self._key,))):
            before, after = (text and read_state(text).kind for text in row[2:])
            if after == "absent" and row[0] == latest:
                return latest, 0
            if before == "absent" and row[1] == latest:
                return 0, latest
        return self.previous(latest), latest

    def previous(self, number: int) -> int:
        return max((row["version"] for row in self.versions if row["version"] < number), default=0)

    def version(self, number: int | None) -> Row:
        """None is the latest."""
        if not self.versions:
            raise self.nothing_saved()
        for row in reversed(self.versions):
            if number in (None, row["version"]):
                return row
        span = f"{self.versions[0]['version']} to {self.versions[-1]['version']}"
        raise Failure(f"{self._key} has no version {number}, only {span}; `audit history` lists them")

    def nothing_saved(self) -> Failure:
        why = next((f" ({row['note']})" for row in self.gaps()), "")
        return Failure(f"no version of {self._key} is saved{why}; versions begin when the assistant changes a file")

    def content(self, number: int) -> bytes:
        row = self.version(number)
        if self._local:
            return saved_content(self._local, row["content_hash"], f"version {number} of {self._key}")
        sql = "SELECT file_content FROM file_backup_history WHERE id = :id"
        (data,) = [found["file_content"] for found in self._source.rows(sql, {"id": row["id"]})]
        data = data.encode() if isinstance(data, str) else data or b""
        if not data and row["content_hash"] != sha256().hexdigest():
            raise Failure(
                f"the server lacks the content of version {number}, which looked secret or was erased; "
                f"try without --server on {row['host'] or 'the machine that saved it'}"
            )
        if row["host"] and sha256(data).hexdigest() != row["content_hash"]:  # the old scripts hashed in their own ways
            raise Failure(f"version {number} on the server does not match its hash; run `audit verify --server --all`")
        return bytes(data)

    def step_to_restore(self, number: int, destination: str) -> Step:
        row, path = self.version(number), os.path.realpath(os.path.expanduser(destination))
        found, _ = read_now(path)
        if found.kind not in ("file", "absent"):
            raise Failure(f"{path} is no regular file; name another place with --to PATH")
        last = self._local and self._local.value(_LAST_STATE, (self._key, number))
        saved_mode = read_state(last).mode if last else row["file_mode"]
        mode = next(each for each in (saved_mode, found.mode, _NEW_FILE_MODE) if each is not None)
        wanted = State(found.path, "file", row["content_hash"], mode=mode, uid=found.uid, gid=found.gid)
        wanted.inode = found.inode
        if self._local and found.kind == "absent" and path == self.path:
            wanted.uid, wanted.gid = self._local.first("SELECT uid, gid FROM file_versions WHERE id = ?", (row["id"],))
        return Step(path, "restore", wanted, found)


def saved_content(reader: Reader, digest: str, what: str = "its saved content") -> bytes:
    if not (content := reader.content(digest)):
        raise Failure(f"{what} was erased by `audit prune` or `audit forget`; after a prune, the server may have it")
    if not content.is_intact():
        raise Failure(f"{what} is damaged; run `audit verify`")
    return content.plain()


def _meanings(typed: str) -> list[str]:
    """A file is known by its real path, unless it has become a symlink since, or lies on another machine."""
    path = os.path.join(os.getcwd(), os.path.expanduser(typed))
    folder, name = os.path.split(path)
    real = os.path.realpath(path)
    others = {os.path.abspath(os.path.join(os.path.realpath(folder), name)), os.path.abspath(path)} - {real}
    return [real, *sorted(others), real] if others else [real]
