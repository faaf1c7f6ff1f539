"""The versions of one file, in the journal or on the server."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

from audit.files.place import Place
from audit.files.plan import Step, read_now
from audit.files.wording import SKIP_REASONS
from storage.digest import sha256_of
from storage.errors import Failure
from storage.file_state import State, path_text
from storage.reader import Reader, Row
from storage.reads import files
from storage.reads.history import VERSION_COLUMNS, History
from storage.route import Hop, Route, full_name, machine_of, split_name

WITHOUT_NEW_CONTENT = ("deleted", "recreated")
_NEW_FILE_MODE = 0o600  # for rows of the old scripts, which have none


class FileVersions:
    def __init__(self, history: History, typed: str) -> None:
        self._history, self._local, self._typed = history, history.journal, typed
        for self.path in _meanings(typed):
            self._key = path_text(self.path)
            self.versions = history.versions(self._key)
            if self.versions:
                break

    def entries(self) -> list[Row]:
        """The versions; and from the journal, each with its call, also deletions and what was skipped."""
        rows: list[Row] = [row | {"call_id": None, "note": None} for row in self.versions]
        if not self._local:
            return rows
        origins = files.version_origins(self._local, self._key)
        for row in rows:
            if origin := origins.get(row["id"]):
                row["call_id"], row["note"] = origin.call_id, None if origin.is_held else "content erased"
        for earlier, row in pairwise(rows):
            is_second_of_its_call = row["call_id"] and row["call_id"] == earlier["call_id"]
            if is_second_of_its_call and row["reason"] == earlier["reason"]:
                row["note"] = row["note"] or "by a hook or job"
        return rows

    def gaps(self) -> list[Row]:
        """Moments without a version: the file was deleted or came back, or it or a folder around it was skipped."""
        rows, (machine, path) = [], split_name(self.path)
        while self._local and path != "/":
            changes = files.changes_around(self._local, path_text(full_name(machine, path)), self._key)
            for earlier, change in zip([None, *changes], changes, strict=False):
                if not _is_seen_again(change, earlier) and (note := self._note_on(change)):
                    call = {
                        "call_id": change.call_id,
                        "session_id": change.session_id,
                        "tool_use_id": change.tool_use_id,
                    }
                    known = {"file_path": self._key, "changed_at": change.timestamp, "note": note}
                    rows.append(dict.fromkeys(VERSION_COLUMNS) | known | call)
            path = os.path.dirname(path)
        return rows

    def _note_on(self, change: files.FileChange) -> str | None:
        before, after, is_own = change.before, change.after, change.path == self._key
        skipped = (before and before.skipped) or (after and after.skipped)
        if skipped and (change.changed or not (before and before.tentative)):
            return f"skipped: {'it' if is_own else change.path} {SKIP_REASONS[skipped]}"
        if not (change.changed and is_own and after):
            return None
        if after.kind == "absent":
            return "deleted"
        has_come_back = before and before.kind == "absent" and change.after_version
        return "recreated" if has_come_back and not self._has_made_its_version(change) else None

    def _has_made_its_version(self, change: files.FileChange) -> bool:
        return (change.after_version, change.session_id, change.tool_use_id) in self._makers

    @cached_property
    def _makers(self) -> set[tuple[int, str | None, str | None]]:
        return {(row["version"], row["session_id"], row["tool_use_id"]) for row in self.versions}

    def pair(self, old: int | None, new: int | None) -> tuple[int, int]:
        """The versions to compare, as far as the user has not chosen them."""
        if old is None and new is None:
            return self._last_change()
        new = self.version(None)["version"] if new is None else new
        return self.previous(new) if old is None else old, new

    def _last_change(self) -> tuple[int, int]:
        """From which version to which; 0 stands for no file."""
        latest = self.version(None)["version"]
        if self._local and (change := files.last_change_of_content(self._local, self._key)):
            if change.after and change.after.kind == "absent" and change.before_version == latest:
                return latest, 0
            if change.before and change.before.kind == "absent" and change.after_version == latest:
                return 0, latest
            if change.before_version and change.after_version == latest:  # with what a formatter made of it
                return change.before_version, latest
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
        where = " on one of the `hosts` of [remote]" if split_name(self.path)[0] else ""
        begin = f"versions begin when the assistant changes a file{where}"
        return Failure(f"no version of {self._key} is saved{why}; {begin}")

    def content(self, number: int) -> bytes:
        row = self.version(number)
        if self._local:
            return saved_content(self._local, row["content_hash"], f"version {number} of {self._key}")
        data = self._history.shipped_content(row["id"])
        if not data and row["content_hash"] != sha256_of(b""):
            raise Failure(
                f"the server lacks the content of version {number}, which looked secret or was erased; "
                f"try without --server on {row['host'] or 'the machine that saved it'}"
            )
        if row["host"] and sha256_of(data) != row["content_hash"]:  # the old scripts hashed in their own ways
            raise Failure(f"version {number} on the server does not match its hash; run `audit verify --server --all`")
        return data

    def step_to_restore(self, number: int, to: str | None, place_at: Callable[[Route], Place]) -> Step:
        row, (route, path) = self.version(number), self._destination(to)
        place = place_at(route)
        found, _ = read_now(path := place.realpath(path), place)
        if found.kind not in ("file", "absent"):
            raise Failure(f"{found.path} is no regular file; name another place with --to PATH")
        last = self._local and files.last_state_of_version(self._local, self._key, number)
        saved_mode = last.mode if last else row["file_mode"]
        mode = next(each for each in (saved_mode, found.mode, _NEW_FILE_MODE) if each is not None)
        wanted = State(found.path, "file", row["content_hash"], mode=mode, uid=found.uid, gid=found.gid)
        wanted.inode = found.inode
        if self._local and found.kind == "absent" and found.path == self._key:
            wanted.uid, wanted.gid = files.owner_of_version(self._local, row["id"])
        return Step(path, "restore", wanted, found, place=place)

    def _destination(self, to: str | None) -> tuple[Route, str]:
        """Another machine is reached as it last was for this file, unless `to` names a user."""
        typed = to or (self.path if _remote_name(self._typed) else self._typed)
        if not (name := _remote_name(typed)):
            return (), os.path.expanduser(typed)
        machine, path = split_name(name)
        user = typed.partition("@")[0] if not typed.startswith(machine) else ""
        known = (files.last_route(self._local, key) for key in (path_text(name), self._key) if self._local and not user)
        if route := next((each for each in known if machine_of(each) == machine), None):
            return route, path
        if "/" in machine:
            raise Failure(f"this journal knows no way to {machine}; write it elsewhere with --to PATH")
        host, _, port = machine.partition(":") if machine.count(":") == 1 else (machine, "", "")
        return (Hop("ssh", host, user, port),), path


def saved_content(reader: Reader, digest: str, what: str = "its saved content") -> bytes:
    if not (content := reader.content(digest)):
        raise Failure(f"{what} was erased by `audit prune` or `audit forget`; after a prune, the server may have it")
    if not content.is_intact():
        raise Failure(f"{what} is damaged; run `audit verify`")
    return content.plain()


def _remote_name(typed: str) -> str:
    """Without a user, as in `root@web1:/etc/hosts`. Empty for a local path."""
    machine, path = split_name(typed)
    return machine and full_name(re.sub("^[^/]*@", "", machine), "/" + os.path.normpath(path).lstrip("/"))


def _meanings(typed: str) -> list[str]:
    """A file is known by its real path, unless it has become a symlink since, or lies on another machine."""
    if remote := _remote_name(typed):
        return [remote, *_meanings(f"./{typed}"), remote]
    path = os.path.join(os.getcwd(), os.path.expanduser(typed))
    folder, name = os.path.split(path)
    real = os.path.realpath(path)
    others = {os.path.abspath(os.path.join(os.path.realpath(folder), name)), os.path.abspath(path)} - {real}
    return [real, *sorted(others), real] if others else [real]


def _is_seen_again(change: files.FileChange, earlier: files.FileChange | None) -> bool:
    """By another session's call, which ran at the same time and did not name the file."""
    if not (earlier and earlier.after and change.after and change.after.unnamed):
        return False
    return change.session_id != earlier.session_id and change.after.equals(earlier.after)
