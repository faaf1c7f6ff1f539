"""The refs that some calls were seen to move, and the commands that revert them if they are run newest first."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from audit.files.lasting import SWITCH_BACK
from audit.files.repositories import worktree_on
from storage.file_state import HeadFact, RefFact
from storage.reader import Reader
from storage.reads import watched
from storage.reads.calls import RecordedCall

_NEEDING_COMMITTED_FILES = ("git revert ", "git reset --keep ")
_LATER_CALLS = 200  # among which a push is looked for


class Move(NamedTuple):
    ref: str
    text: str
    way_back: str | None


class WaysBack:
    def __init__(self, reader: Reader, calls: Sequence[RecordedCall]) -> None:
        self._folders = {call.id: call.cwd or "/" for call in calls}
        self._heads = {id: head for id in self._folders if (head := watched.moved_head(reader, id))}
        self._refs = {id: watched.moved_refs(reader, id) for id in self._folders}
        pushes = [ref for refs in self._refs.values() for ref in refs if _is_pushed(ref)]
        self._pushed_here = _with_parents({ref["new"] for ref in pushes}, list(self._heads.values()))
        self._pushed_later = self._find_later_pushes(reader) if self._heads else set()
        self._needs_clean_files = any(_exists(ref["old"]) for ref in pushes)

    def of_call(self, id: int) -> list[Move]:
        """A push follows the commit that it pushes, and that follows the making of its branch."""
        left = f"refs/heads/{self._heads[id]['left']}" if id in self._heads else ""
        pushes = [ref for ref in self._refs[id] if _is_pushed(ref)]
        first = pushes + [ref for ref in self._refs[id] if ref["name"] == left]  # Git moves no branch that it is on
        others = [ref for ref in self._refs[id] if ref not in first]
        of_ref = partial(_of_ref, folder=self._folders[id])
        return [*map(of_ref, first), *self._of_head(id), *map(of_ref, others)]

    def has_head_moved_since(self, id: int) -> bool:
        return any(later >= id for later in self._heads)

    def _find_later_pushes(self, reader: Reader) -> set[str]:
        first = max(self._folders) + 1
        later = range(first, first + _LATER_CALLS)
        tips = {ref["new"] for id in later for ref in watched.moved_refs(reader, id) if _is_pushed(ref)}
        heads = filter(None, (watched.moved_head(reader, id) for id in later))
        return _with_parents(tips, [*self._heads.values(), *heads])

    def _of_head(self, id: int) -> Iterator[Move]:
        if not (head := self._heads.get(id)):
            return
        old, new = head["old"][:10], head["new"][:10]
        moved = f"HEAD moved from {old} to {new}"
        if not _exists(old):
            yield Move("HEAD", f"the first commit, {new}", None)
        elif head["left"]:
            yield self._of_switch(head)
        elif head["new"] in self._pushed_here:
            yield Move("HEAD", f"{moved}; it goes with the push above", None)
        elif head["new"] in self._pushed_later:
            yield Move("HEAD", f"{moved}; a later call pushed it", _revert(old, new))
        else:
            yield Move("HEAD", moved, f"git reset --keep {old}" if self._needs_clean_files else f"git reset {old}")

    def _of_switch(self, head: HeadFact) -> Move:
        """The undo brings the files back, so afterwards only HEAD and the index have to follow."""
        if head["left"] == head["old"]:
            name = head["old"][:10]
            switching, pointing = f"--detach {name}", f"update-ref --no-deref HEAD {name}"
        else:
            name = head["left"]
            switching, pointing = shlex.quote(name), shlex.join(["symbolic-ref", "HEAD", f"refs/heads/{name}"])
        may_switch = self._needs_clean_files or head["old"] == head["new"]
        way_back = f"git switch {switching}" if may_switch else f"git {pointing} && git reset -q"
        return Move("HEAD", f"HEAD was on {name}", way_back)


def _of_ref(ref: RefFact, folder: str) -> Move:
    _, kind, name = ref["name"].split("/", 2)
    old, new, word = ref["old"][:10], ref["new"][:10], shlex.quote(name)
    if kind == "tags":
        told = f"the tag {name} was set", f"git tag -d {word}"
    elif kind == "heads" and _exists(old):
        told = f"the branch {name} moved from {old} to {new}", f"git branch -f {word} {old}"
    elif kind == "heads":
        worktree = worktree_on(ref["name"], folder)
        freeing = f"git worktree remove {shlex.quote(worktree)} && " if worktree else ""
        told = f"the branch {name} was made, at {new}", f"{freeing}git branch -D {word}"
    elif _exists(old):
        told = f"pushed to {name}: {old}..{new}", _revert(old, new)
    else:
        remote, _, branch = name.partition("/")
        deleting = shlex.join(["git", "push", remote, "--delete", branch])
        told = f"pushed {new} to {name}", f"{deleting} (if it was new there)"
    return Move(ref["name"], *told)


def belongs_before_the_undo(way_back: str) -> bool:
    """Git refuses these over files that an undo has changed."""
    return way_back == SWITCH_BACK or way_back.startswith(_NEEDING_COMMITTED_FILES)


def _with_parents(tips: set[str], heads: Sequence[HeadFact]) -> set[str]:
    commits = set(tips)
    for head in reversed(heads):
        if head["new"] in commits and not head["left"]:
            commits.add(head["old"])
    return commits


def _revert(old: str, new: str) -> str:
    return f"git revert {old}..{new} && git push"


def _is_pushed(ref: RefFact) -> bool:
    return ref["name"].startswith("refs/remotes/")


def _exists(commit: str) -> bool:
    return bool(commit.strip("0"))
