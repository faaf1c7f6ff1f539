"""Claude Code's transcripts: where they are, and what a piece of one holds."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from audit.assistants.claude.folder import claude_folder
from audit.assistants.claude.transcript_calls import CallReader
from audit.assistants.claude.transcript_lines import Lines
from audit.assistants.claude.transcript_usage import UsageReader
from audit.assistants.lines import transcripts_below
from audit.model.assistant import Env
from audit.model.call import Call
from audit.model.record import Piece, Stretch
from storage.usage_facts import Response


def folder(env: Env) -> Path:
    return claude_folder(env)


def read(file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch:
    usage, calls = UsageReader(since_us), CallReader()
    lines = Lines(file, piece.start, piece.end, _session_of(piece.path), piece.modified_us)
    for said in lines:
        if said.time_us >= since_us:
            usage.take(said)
            if with_calls:
                calls.take(said)
    return Stretch(
        offset=lines.offset,
        session=lines.session,
        folders=lines.folders,
        entries=calls.entries(),
        readings=usage.readings,
        skipped_lines=lines.skipped_lines,
    )


def found_in(folder: Path | None) -> Iterator[str]:
    """In a Claude Code folder, or in any part of it. Its own `history.jsonl` is no transcript."""
    folder = folder or claude_folder() / "projects"
    root = folder / "projects" if (folder / "projects").is_dir() or (folder / "history.jsonl").exists() else folder
    return transcripts_below(root)


def usage_beside(call: Call, env: Env) -> list[Response]:
    return []


def with_subagents(paths: Iterable[str]) -> Iterator[str]:
    """These, and those of their subagents, which lie in a folder or beside them."""
    for path in (Path(os.path.realpath(path)) for path in paths):
        yield str(path)
        if not path.name.startswith("agent-"):
            yield from found_in(path.with_suffix("") / "subagents")
            yield from (str(flat) for flat in path.parent.glob("agent-*.jsonl") if _names_session(flat, path.stem))


def main_of(path: str) -> str | None:
    session, is_below, _ = path.partition("/subagents/")
    if is_below:
        return f"{session}.jsonl"
    return None if "/agent-" in path else path


def memory_folders(project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
    """The client names the folder after the repository that the session started in, and shortens a long name."""
    roots = [project, *(parent for parent in project.parents if os.path.exists(parent / ".git"))]
    named = [claude_folder(env) / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) for root in roots]
    return [each / "memory" for each in (*named, *(Path(path).parent for path in transcripts[:1]))]


def _session_of(path: str) -> str:
    """What the place of a transcript says about its session; the lines know better."""
    stem = path.partition("/subagents/")[0].removesuffix(".jsonl")
    return os.fsencode(os.path.basename(stem)).decode(errors="replace")


def _names_session(path: Path, session: str) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return os.fsencode(f'"{session}"') in file.readline(1 << 20)
    return False
