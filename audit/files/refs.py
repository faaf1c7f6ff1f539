"""Which of a repository's refs a call has moved, whatever program did it. Git's own files say so."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from audit.files.births import birth_ns
from audit.files.repositories import git_folder, shared_folder
from storage.file_state import FilesFact, HeadFact, RefFact, path_text
from storage.mirror.marks import Reflog

_LINE = r"(?m)^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) [^\t\n]* (\d+) [+-]\d+(?:\t(.*))?$"
_SWITCH = r"checkout: moving from (?P<left>\S+) to (?P<entered>\S+)"
_MAX_LOG_BYTES, _MAX_REFS = 1 << 20, 20
_KINDS = ("refs/heads", "refs/remotes", "refs/tags")


class _Move(NamedTuple):
    old: str
    new: str
    second: str
    message: str


def reflog_of(place: str) -> Reflog:
    """Outside a repository, of the one that `git init` would make."""
    folder = git_folder(place)
    if not folder:
        return Reflog(os.fsencode(f"{place}/.git"), 0)
    return Reflog(os.fsencode(folder), _size(f"{folder}/logs/HEAD"))


def moved_since(earlier: Reflog, since_us: int) -> FilesFact:
    folder, fact = os.fsdecode(earlier.folder), FilesFact()
    if not os.access(folder, os.F_OK):
        return fact
    moves = _moves(f"{folder}/logs/HEAD", earlier.size)
    if head := _head(moves):
        fact["head"] = head
    own_tip = _own_tip(moves, head)
    refs = (ref for ref in _refs_since(shared_folder(folder), since_us) if not _is_branch_at(ref, own_tip))
    if listed := list(islice(refs, _MAX_REFS)):
        fact["refs"] = listed
    return fact


def _own_tip(moves: list[_Move], head: HeadFact | None) -> str | None:
    """Where the branch now stands of which the log of HEAD has told all, be it that it moved and came back."""
    if head:
        return None if head["left"] else head["new"]
    return moves[-1].new if moves and not _switches(moves) else None


def _switches(moves: list[_Move]) -> list[re.Match[str]]:
    return [found for move in moves if (found := re.fullmatch(_SWITCH, move.message))]


def _is_branch_at(ref: RefFact, commit: str | None) -> bool:
    return ref["name"].startswith("refs/heads/") and ref["new"] == commit


def _head(moves: list[_Move]) -> HeadFact | None:
    switches = _switches(moves)
    is_elsewhere = switches and switches[0]["left"] != switches[-1]["entered"]
    if not moves or (moves[0].old == moves[-1].new and not is_elsewhere):
        return None
    return HeadFact(old=moves[0].old, new=moves[-1].new, left=switches[0]["left"] if is_elsewhere else "")


def _refs_since(folder: str, since_us: int) -> Iterator[RefFact]:
    """Branches that have moved or were pushed, and new tags. `folder` is the one that all worktrees share."""
    written = (path for kind in _KINDS for path in _written_since(f"{folder}/{kind}", since_us * 1000))
    return filter(None, (_fact_of(folder, os.path.relpath(path, folder), since_us) for path in written))


def _written_since(folder: str, since_ns: int) -> Iterator[str]:
    """Git renames a ref into its place, so the time of a folder speaks for its files."""
    with suppress(OSError):
        status = os.stat(folder)
        has_news, has_no_folders = status.st_mtime_ns >= since_ns, status.st_nlink == 2
        if has_no_folders and not has_news:
            return
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from _written_since(entry.path, since_ns)
            elif has_news and not entry.name.endswith(".lock") and entry.stat().st_mtime_ns >= since_ns:
                yield entry.path


def _fact_of(folder: str, name: str, since_us: int) -> RefFact | None:
    if name.startswith("refs/tags/"):
        return None if _was_fetched(folder, name) else RefFact(name=path_text(name), old="", new="")
    log = f"{folder}/logs/{name}"
    moves = _moves(log, max(0, _size(log) - _MAX_LOG_BYTES))
    is_new = bool(moves) and birth_ns(log) >= since_us * 1000
    first_second = since_us // 10**6 + (0 if is_new else 1)  # in an older log, the call's first second may be another's
    moves = [move for move in moves if int(move.second) >= first_second] or moves[-1:]
    if name.startswith("refs/remotes/"):
        moves = [move for move in moves if move.message == "update by push"]
    if not moves or moves[0].old == moves[-1].new or name.endswith("/HEAD"):
        return None
    return RefFact(name=path_text(name), old=moves[0].old, new=moves[-1].new)


def _was_fetched(folder: str, name: str) -> bool:
    with suppress(OSError), open(f"{folder}/FETCH_HEAD", "rb") as file:
        return b"\ttag '%s' of " % os.fsencode(name.removeprefix("refs/tags/")) in file.read(_MAX_LOG_BYTES)
    return False


def _moves(log: str, start: int) -> list[_Move]:
    if _size(log) > start:
        with suppress(OSError), open(log, "rb") as file:
            file.seek(start)
            return list(map(_Move._make, re.findall(_LINE, file.read(_MAX_LOG_BYTES).decode(errors="replace"))))
    return []


def _size(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_size
    return 0
