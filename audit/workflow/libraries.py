"""The learning libraries: the notes that an assistant is to keep up after complex work."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from audit.model.assistant import Assistant
from audit.model.paths import expand


def memory_folder(
    chosen: str | None, project: Path, assistant: Assistant, env: Mapping[str, str], transcripts: Sequence[str] = ()
) -> Path:
    """The one that is configured, else the project's. It need not exist."""
    if chosen:
        return project / expand(chosen)
    folders = assistant.transcripts.memory_folders(project, env, transcripts)
    return next(filter(os.path.isdir, folders), folders[0])


def stale(folder: Path, libraries: Iterable[str], today: date) -> list[str]:
    return [name for name in libraries if not _is_fresh(folder / expand(name), today)]


def _is_fresh(library: Path, today: date) -> bool:
    for file in _files(library):
        with suppress(OSError, OverflowError, ValueError):
            if date.fromtimestamp(os.stat(file).st_mtime) == today:
                return True
    return False


def _files(library: Path) -> Iterator[str | Path]:
    if not os.path.isdir(library):
        yield library
    for folder, _, names in os.walk(library):
        yield from (os.path.join(folder, name) for name in names)
