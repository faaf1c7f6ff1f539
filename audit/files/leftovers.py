"""What calls did, or may have done, that an undo does not take back."""

from typing import Literal, NamedTuple

Kind = Literal[
    "git",  # a commit, a push, a branch or a tag
    "staged",  # a change to Git's index that no commit followed
    "unsaved",  # files on another machine
    "remote",  # anything else there
    "unknown",  # no mirror covered it
    "outside",  # a mirror did, and so only what it may have done beyond the project is left
]


class Leftover(NamedTuple):
    call_id: int
    kind: Kind
    text: str
    way_back: str | None = None

    @property
    def is_grave(self) -> bool:
        """Whether an undo must not pass over it to an older prompt."""
        return self.kind not in ("outside", "staged")
