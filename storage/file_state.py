"""What a path held at one moment: the facts that file versions and undo are derived from."""

import os
from typing import Literal, NotRequired, TypedDict
from urllib.parse import quote, unquote_to_bytes

from msgspec import Struct

from storage.event import Part
from storage.route import Route, split_name

CONTENTS = "FileContents"  # carries the contents of a large save ahead of the event that describes them
CHANGES = "FileChanges"  # what a mirror saw of a call, where that is much, or comes after the call's end
OPERATION = "FileOperation"  # one before and one after each `audit restore` and `audit undo`

Kind = Literal["absent", "file", "link", "folder", "special", "unknown"]
Skip = Literal[
    "excluded",
    "outside",
    "large",
    "special",
    "unreadable",
    "unsteady",
    "count",
    "bytes",
    "time",
    "disk",
    "name",
    "room",
]

_URI = "file://"


class State(Struct, omit_defaults=True, gc=False):
    path: str  # as `path_text` writes it; no folder in it is a symlink. On another machine, as in `web1:/etc/hosts`.
    kind: Kind
    digest: str | None = None  # of a file's bytes, or of where a link points
    size: int | None = None
    mode: int | None = None
    uid: int | None = None
    gid: int | None = None
    secret: bool = False  # by name or content; such a content stays on this machine
    tentative: bool = False  # it becomes a version only if the call changes it
    whole: bool = False  # of a folder: all that it holds has a state too
    skipped: Skip | None = None  # why it was not saved
    inode: int | None = None  # where it is skipped or has hard links
    mtime_ns: int | None = None  # where it is skipped
    unnamed: bool = False  # only a mirror saw it change
    ignored: bool = False  # by Git, and unnamed; its content stays on this machine, for a while
    by_product: bool = False  # ignored by Git, but a command names it; only the rules pass over it
    in_background: bool = False  # a call names it that goes on after its end
    place: Route = ()

    @property
    def location(self) -> str:
        """The path on its own machine."""
        return split_name(path_of(self.path))[1]

    def holds_the_same_as(self, other: "State") -> bool:
        """Mode and owner aside. What was not read is told apart by its inode, size and time."""
        if self.skipped or other.skipped:
            return self.stamp() == other.stamp()
        return (self.kind, self.digest) == (other.kind, other.digest)

    def equals(self, other: "State") -> bool:
        """The owner counts on another machine, where no `[[permissions]]` sets it."""
        has_same_owner = not self.place or (self.uid, self.gid) == (other.uid, other.gid)
        return self.holds_the_same_as(other) and self.mode == other.mode and has_same_owner

    def is_unchanged_in(self, later: "State") -> bool:
        return self.equals(later) and not self.is_partly_listed()

    def is_partly_listed(self) -> bool:
        """A folder in which files may have changed that no state names."""
        return self.kind == "folder" and self.skipped in ("count", "time")

    def stamp(self) -> tuple[object, ...]:
        return self.kind, self.inode, self.size, self.mtime_ns


class HeadFact(TypedDict):
    """How the HEAD of the project's repository moved while a call ran."""

    old: str
    new: str
    left: str  # after a switch, the branch that it was on, or the commit if it was on none; else empty


class RefFact(TypedDict):
    """Another of its refs that moved: a branch, a remote's branch by a push, or a tag, whose commits are left empty."""

    name: str
    old: str
    new: str


class FilesFact(TypedDict):
    """The fact `files`. Its lists hold `State`s as objects."""

    before: NotRequired[list[object]]
    found: NotRequired[list[object]]  # in the place of those of `before`: saved while the call awaited permission
    after: NotRequired[list[object]]
    rest_unchanged: NotRequired[bool]  # on this machine, what `after` leaves out is as it was before the call
    unchanged: NotRequired[list[str]]  # the same of other machines, path by path: one may not have answered
    staged: NotRequired[list[object]]  # contents that only Git's index held
    held: NotRequired[list[Part]]  # each with `secret` or `ignored`: those of a `CONTENTS` event, and secret copies
    watched: NotRequired[bool]  # whether mirrors cover a call whose words do not tell all
    seen_us: NotRequired[list[int]]  # when a mirror saw the states of `before`, and when those of `after`
    head: NotRequired[HeadFact]
    refs: NotRequired[list[RefFact]]
    call: NotRequired[str]  # of a `CHANGES` event: the id of the event with which its call began
    operation: NotRequired[str]  # `undo-…` or `restore-…`, in the place of a call's id
    undone: NotRequired[list[int]]  # the events whose changes this one takes back, by `seq`
    undone_paths: NotRequired[list[str]]  # if it takes back only these


def path_text(path: str) -> str:
    """A path as JSON and SQL can hold it. One that is not UTF-8 becomes a `file://` URI."""
    try:
        return os.fsencode(path).decode()
    except UnicodeDecodeError:
        return _URI + quote(os.fsencode(path))


def path_of(text: str) -> str:
    if not text.startswith(_URI):
        return os.fsdecode(text.encode())
    return os.fsdecode(unquote_to_bytes(text.removeprefix(_URI)))
