"""The learning libraries: the notes that an assistant is to keep up after complex work."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path

from audit.claude.message import claude_folder
from audit.config.section import expand


def memory_folder(chosen: str | None, project: Path, env: Mapping[str, str], transcript: str | None = None) -> Path:
    """The one that is configured, else the project's. It need not exist."""
    if chosen:
        return project / expand(chosen)
    projects = claude_folder(env) / "projects"
    # The client names the folder after the repository that the session started in, and shortens a long name.
    roots = [project, *(folder for folder in project.parents if os.path.exists(folder / ".git"))]
    folders = [projects / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory" for root in roots]
    if transcript:
        folders.append(Path(transcript).parent / "memory")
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
