"""Codex's session files: where they are, and what a piece of one holds."""

import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from audit.assistants.codex.folder import codex_folder
from audit.assistants.codex.rollout import Rollout
from audit.assistants.codex.tools import action_of
from audit.assistants.ledger import Ledger
from audit.assistants.lines import begins_with, first_line, transcripts_below
from audit.model.assistant import Env
from audit.model.call import Call
from audit.model.record import Piece, Stretch
from storage.usage_facts import Response

_COMPRESSED = ".jsonl.zst"


def folder(env: Env) -> Path:
    return codex_folder(env)


def found_in(folder: Path | None) -> Iterator[str]:
    roots = [folder] if folder else [codex_folder() / "sessions", codex_folder() / "archived_sessions"]
    for path in (path for root in roots for path in transcripts_below(root, (".jsonl", _COMPRESSED))):
        if os.path.basename(path).startswith("rollout-") or begins_with(path, rb'"type": ?"session_meta"'):
            yield path


def read(file: BinaryIO, piece: Piece, since_us: int, *, with_calls: bool) -> Stretch:
    ledger = Ledger(piece, since_us, action_of)
    rollout = Rollout(ledger, piece.path)
    if piece.path.endswith(_COMPRESSED):
        if not piece.start:  # it cannot be read in pieces, so the first stands for all
            _read_compressed(file, ledger, rollout)
        stretch = ledger.stretch(with_calls=with_calls)
        stretch.offset = piece.end
        return stretch
    if piece.start:
        rollout.resume(first_line(file), _lines_before(file, piece.start))
    file.seek(piece.start)
    ledger.read(file, rollout.take)
    return ledger.stretch(with_calls=with_calls)


def with_subagents(paths: Iterable[str]) -> Iterator[str]:
    """A subagent's own hooks name its file."""
    return map(os.path.realpath, paths)


def main_of(path: str) -> str | None:
    return path


def usage_beside(call: Call, env: Env) -> list[Response]:
    return []


def memory_folders(project: Path, env: Env, transcripts: Sequence[str]) -> list[Path]:
    return [codex_folder(env) / "memories"]


def _lines_before(file: BinaryIO, end: int) -> Iterator[bytes]:
    """Only the start of each."""
    while file.tell() < end and (data := file.readline(1 << 16)):
        yield data


def _read_compressed(file: BinaryIO, ledger: Ledger, rollout: Rollout) -> None:
    import zstandard

    try:
        with zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False) as plain:
            ledger.read(io.BufferedReader(plain), rollout.take, math.inf)
    except zstandard.ZstdError as error:
        raise OSError(0, "it cannot be decompressed") from error
