"""All that some calls changed, as one patch in Git's format."""

import os
import stat
from collections.abc import Iterator

from audit.files.diffs import hunks, is_binary
from audit.files.plan import chains_of, ends_of
from audit.files.wording import SKIP_REASONS, change_of_rights
from storage.file_state import State, path_of
from storage.reader import Reader
from storage.reads.changes import Change

_ESCAPED = {ord('"'): '\\"', ord("\\"): "\\\\"}


def whole_patch(reader: Reader, changes: list[Change], folder: str) -> Iterator[str]:
    """Its lines, with the paths below `folder` made relative. What it cannot show is named in a line with `#`."""
    for path, chain in sorted(chains_of(changes, lambda state: path_of(state.path)).items()):
        name, (before, after) = path.removeprefix(os.path.join(folder, "")).lstrip("/"), ends_of(chain)
        if not (before and after):
            yield f"# {_quoted(name)}: its {'later' if before else 'earlier'} state was not recorded"
        elif before.equals(after):
            continue
        elif skipped := before.skipped or after.skipped:
            yield f"# {_quoted(name)}: it changed, but {SKIP_REASONS[skipped]}"
        else:
            yield from _of_path(reader, name, before, after)


def _of_path(reader: Reader, name: str, before: State, after: State) -> Iterator[str]:
    old, new = (state if state.digest else None for state in (before, after))
    if old and new and old.kind != new.kind:
        yield from _of_file(reader, name, old, None)
        yield from _of_file(reader, name, None, new)
    elif old or new:
        yield from _of_file(reader, name, old, new)


def _of_file(reader: Reader, name: str, old: State | None, new: State | None) -> Iterator[str]:
    before, after = _content(reader, old), _content(reader, new)
    if before is None or after is None:
        yield f"# {_quoted(name)}: it changed, but its content was erased"
        return
    first, second = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    header = list(_modes(old, new))
    if old and new and before == after and not header:
        yield f"# {_quoted(name)}: {change_of_rights(old, new)}"
        return
    yield f"diff --git {first} {second}"
    yield from header
    first = first if old else "/dev/null"
    second = second if new else "/dev/null"
    if before != after and (is_binary(before) or is_binary(after)):
        yield f"Binary files {first} and {second} differ"
    elif before != after:
        for mark, side in (("---", first), ("+++", second)):
            yield f"{mark} {side}\t" if " " in side else f"{mark} {side}"
        yield from hunks(os.fsdecode(before), os.fsdecode(after))


def _modes(old: State | None, new: State | None) -> Iterator[str]:
    if old and new:
        yield from () if _mode(old) == _mode(new) else (f"old mode {_mode(old)}", f"new mode {_mode(new)}")
    elif state := old or new:
        yield f"{'deleted' if old else 'new'} file mode {_mode(state)}"


def _mode(state: State) -> str:
    if state.kind == "link":
        return "120000"
    return "100755" if (state.mode or 0) & stat.S_IXUSR else "100644"


def _content(reader: Reader, state: State | None) -> bytes | None:
    if not (state and state.digest):
        return b""
    content = reader.content(state.digest)
    return content.plain() if content and content.is_intact() else None


def _quoted(name: str) -> str:
    """As Git writes a name that a line could not hold."""
    if name.isprintable() and not _ESCAPED.keys() & set(map(ord, name)):
        return name
    escaped = (_ESCAPED.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in os.fsencode(name))
    return f'"{"".join(escaped)}"'
