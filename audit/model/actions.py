"""What a tool call does, whatever its client calls the tool. All paths are absolute."""

import shlex
from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Self

from msgspec import Struct

from audit.model.command import Dialect
from storage.call_facts import Kind

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Run(Struct, frozen=True):
    kind: ClassVar[Kind] = "run"
    command: str
    dialect: Dialect = "posix"
    in_background: bool = False  # it reports its launch as its end
    was_interrupted: bool = False
    paths: tuple[str, ...] = ()

    @classmethod
    def at(cls, command: str, folder: str | None, host: str | None) -> Self:
        """For a tool that is told where to run it: the line that does the same from here."""
        line = f"cd {shlex.quote(folder)}\n{command}" if folder else command
        return cls(shlex.join(["ssh", "--", host, line]) if host else line)


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class FileEdit(Struct, frozen=True):
    """Lines end in LF in all its texts, whatever the file has: that is how clients match the old text."""

    path: str
    content: str | None = None  # of the whole file
    replacements: tuple[Replacement, ...] = ()
    original: str | None = None  # where the call has ended, and says what the file held
    is_removed: bool = False  # or moved away; its content is then empty
    is_loose: bool = False  # the client may apply a replacement whose old text is only like the file's

    def text_after(self, before: str | None) -> str | None:
        """None where it cannot be told, or the client will refuse the call."""
        return self.content if self.content is not None else _edited(before or "", self.replacements)

    def text_before(self, after: str) -> str | None:
        """None for a new file, and where it cannot be told."""
        if self.original is not None:
            return self.original
        return _edited(
            after, [Replacement(new, old, everywhere) for old, new, everywhere in reversed(self.replacements)]
        )


class Edit(Struct, frozen=True):
    kind: ClassVar[Kind] = "edit"
    files: tuple[FileEdit, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.files)


class Read(Struct, frozen=True):
    kind: ClassVar[Kind] = "read"
    paths: tuple[str, ...]
    sees_content: bool = True  # and not only names
    searches: bool = False  # through the files below a folder


class Sql(Struct, frozen=True):
    kind: ClassVar[Kind] = "sql"
    statement: str
    paths: tuple[str, ...] = ()


class Other(Struct, frozen=True):
    """It may change the files that it names."""

    kind: ClassVar[Kind] = "other"
    paths: tuple[str, ...] = ()
    content: str = ""  # that it may write


Action = Run | Edit | Read | Sql | Other


def _edited(text: str, replacements: Sequence[Replacement]) -> str | None:
    for replacement in replacements:
        if (replaced := _replaced(text, replacement)) is None:
            return None
        text = replaced
    return text if replacements else None


def _replaced(text: str, replacement: Replacement) -> str | None:
    old, new, everywhere = replacement
    if not old:
        return None if text.strip() else new
    if old not in text:  # clients take straight quotes for typographic ones
        start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
        if start < 0:
            return None
        old = text[start : start + len(old)]
    return text.replace(old, new) if everywhere or text.count(old) == 1 else None
