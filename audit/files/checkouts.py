"""What a switch of branches did to files. Git takes that back; an undo would copy one branch into the other."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from audit.files.git import GitFailed, Repository
from audit.files.plan import chains_of
from audit.files.repositories import top_of
from audit.shell.options import Arguments
from storage.file_state import State
from storage.reader import Reader
from storage.reads import watched
from storage.reads.changes import Change

_SHA1_CHARS = 40


def split_off_checkouts(reader: Reader, changes: list[Change]) -> tuple[list[Change], list[Change]]:
    """Those that are left to Git, and the others. What came before a path's checkout was done on the other branch."""
    by_call: dict[int, list[Change]] = defaultdict(list)
    for change in changes:
        by_call[change.call_id or 0].append(change)
    checked_out: dict[str, int] = {}  # by the call that began with this event
    for id, own in by_call.items():
        if (head := watched.moved_head(reader, id)) and head["switched"]:
            checked_out |= dict.fromkeys(_as_committed(reader, own, head["old"]), own[0].start_seq)
    left: list[Change] = []
    others: list[Change] = []
    for path, chain in chains_of(changes, lambda state: state.path).items():
        for change in chain:
            (left if change.start_seq <= checked_out.get(path, 0) else others).append(change)
    return left, others


def _as_committed(reader: Reader, changes: list[Change], commit: str) -> Iterator[str]:
    """The paths that stood as in this commit, and that a switch back to it would change; with their folders."""
    states = {each.before.path: each.before for each in changes if each.before and not each.before.place}
    folders = {os.path.dirname(state.location) for state in states.values()}
    for top in filter(None, set(map(top_of, folders))):
        with suppress(GitFailed):
            for path, blob in Repository(top, Arguments({}, []), os.environ).blobs_replaced_since(commit).items():
                if path in states and _is_blob(reader, states[path], blob):
                    yield path
                    while (path := os.path.dirname(path)) in states:
                        yield path


def _is_blob(reader: Reader, state: State, blob: str) -> bool:
    if not blob.strip("0"):
        return state.kind == "absent"
    if not (state.digest and (content := reader.content(state.digest)) and content.is_intact()):
        return False
    data, algorithm = content.plain(), "sha1" if len(blob) == _SHA1_CHARS else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == blob
