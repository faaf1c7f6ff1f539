"""OpenAI's `apply_patch` format, in which one call adds, changes, moves and deletes several files."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from audit.model.actions import Edit, FileEdit, Replacement
from audit.model.command import absolute
from audit.system.text_files import read_text

BEGINNING = "*** Begin Patch"

_HEADER = r"(?m)^[ \t]*\*\*\* (Add|Update|Delete) File: (.+)\n?"
_MOVE, _AT_THE_END = "*** Move to: ", "*** End of File"
_MAX_FILE_BYTES = 8 << 20
_LIKENESSES: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)  # in the order in which Codex tries them

Reader = Callable[[str], str | None]


class _Hunk(NamedTuple):
    landmark: str  # a line that comes before it
    old: list[str]
    new: list[str]
    is_at_the_end: bool


def edit_of(patch: str, cwd: str, *, on_disk: bool = False) -> Edit:
    """With `on_disk`, the patch is about to be applied, and each file's `content` is what it will be."""
    files: dict[str, FileEdit] = {}

    def text_of(path: str) -> str | None:
        if path in files:
            return files[path].content
        return read_text(path, _MAX_FILE_BYTES) if on_disk else None

    _, *parts = re.split(_HEADER, patch.replace("\r\n", "\n"))
    for verb, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        for file in _edits(verb, absolute(name.strip(), cwd), body.rstrip("\n").split("\n"), cwd, text_of):
            files[file.path] = file
    return Edit(tuple(files.values()))


def _edits(verb: str, path: str, lines: list[str], cwd: str, text_of: Reader) -> Iterator[FileEdit]:
    if verb == "Add":
        yield FileEdit(path, "".join(f"{line[1:]}\n" for line in lines if line.startswith("+")))
        return
    target = absolute(lines[0].removeprefix(_MOVE).strip(), cwd) if lines[0].startswith(_MOVE) else path
    if verb == "Update":
        hunks, before = list(_hunks(lines)), text_of(path)
        replacements = tuple(Replacement("\n".join(hunk.old), "\n".join(hunk.new)) for hunk in hunks)
        yield FileEdit(target, None if before is None else _applied(before, hunks), replacements, is_loose=True)
    if verb == "Delete" or target != path:
        yield FileEdit(path, "", is_removed=True)


def _hunks(lines: list[str]) -> Iterator[_Hunk]:
    hunk = _Hunk("", [], [], False)
    for line in (*lines, "@@"):
        if line.startswith("@@"):
            if hunk.old or hunk.new:
                yield hunk
            hunk = _Hunk(line[2:].strip(), [], [], False)
        elif line.strip() == _AT_THE_END:
            hunk = hunk._replace(is_at_the_end=True)
        elif line[:1] in " +-":
            if line[:1] != "+":
                hunk.old.append(line[1:])
            if line[:1] != "-":
                hunk.new.append(line[1:])


def _applied(text: str, hunks: list[_Hunk]) -> str | None:
    lines = text.removesuffix("\n").split("\n") if text else []
    result: list[str] = []
    appended: list[str] = []
    done = 0
    for hunk in hunks:
        if not hunk.old:
            appended += hunk.new
            continue
        start = _find(lines, [hunk.landmark], done) if hunk.landmark else done
        if start is not None and hunk.is_at_the_end:
            start = max(start, len(lines) - len(hunk.old))
        if start is None or (at := _find(lines, hunk.old, start)) is None:
            return None
        result += [*lines[done:at], *hunk.new]
        done = at + len(hunk.old)
    return "".join(f"{line}\n" for line in (*result, *lines[done:], *appended))


def _find(lines: list[str], sought: list[str], start: int) -> int | None:
    for plain in _LIKENESSES:
        wanted = list(map(plain, sought))
        for at in range(start, len(lines) - len(wanted) + 1):
            if all(plain(lines[at + offset]) == line for offset, line in enumerate(wanted)):
                return at
    return None
