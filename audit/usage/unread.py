"""What is new in the transcripts, cut into pieces that any process can turn into events."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, groupby
from typing import BinaryIO
from zlib import crc32

from audit.model.assistant import Assistant
from audit.model.payloads import skip_line
from audit.model.record import Piece
from storage.digest import sha256_of
from storage.reader import Reader
from storage.reads import imports
from storage.usage_facts import Extent

PIECE_BYTES = 4 << 20
_BATCH_BYTES = 2 << 20  # most files are too small to be worth a message between processes
_MARK_BYTES, _UNFINISHED_BYTES = 1024, 1 << 16


def unread(
    reader: Reader, assistant: Assistant, paths: Iterable[str], extent: Extent, since_us: int = 0
) -> Iterator[Piece]:
    """Older sessions first, and each before its subagents: the first to show a call or a folder keeps it."""
    files = {}
    for path in paths:
        with suppress(OSError):
            if stat.S_ISREG((status := os.stat(path)).st_mode):
                files[path] = Piece(assistant.name, path, 0, status.st_size, status.st_mtime_ns // 1000)

    def age(file: Piece) -> tuple[bool, int, str]:
        main = assistant.transcripts.main_of(file.path)
        return main not in files, files.get(main or "", file).modified_us, file.path

    recent = {key_of(path): file for path, file in files.items() if file.modified_us >= since_us}
    positions = imports.positions(reader, list(recent), extent)
    starts = ((file, _read_up_to(file, positions.get(key, ()))) for key, file in recent.items())
    changed = [file._replace(start=start) for file, start in starts if start < file.end]
    for file in sorted(changed, key=age):
        with suppress(OSError):
            yield from _cut(file)


def batches(pieces: list[Piece]) -> list[list[Piece]]:
    ends = accumulate(piece.end - piece.start for piece in pieces)
    by_end = groupby(zip(pieces, ends, strict=True), lambda pair: pair[1] // _BATCH_BYTES)
    return [[piece for piece, _ in batch] for _, batch in by_end]


def _read_up_to(file: Piece, positions: Iterable[imports.ReadUpTo]) -> int:
    """A file that shrank or was rewritten is read again from its start."""
    for offset, mark, modified_us in positions:
        if (offset, modified_us) == (file.end, file.modified_us):
            return file.end
        with suppress(OSError), open(file.path, "rb") as opened:
            if offset <= file.end and mark_at(opened, offset) == mark:
                return file.end if _is_unfinished_line(opened, file.end - offset) else offset
    return 0


def _is_unfinished_line(file: BinaryIO, size: int) -> bool:
    """A killed client leaves one for good, and it is not worth loading the redactor for."""
    rest = file.read(min(size, _UNFINISHED_BYTES))
    return len(rest) == size and b"\n" not in rest and not rest.rstrip().endswith(b"}")


def _cut(file: Piece) -> Iterator[Piece]:
    """Pieces end where a line does."""
    while file.end - file.start > PIECE_BYTES:
        with open(file.path, "rb") as opened:
            opened.seek(file.start + PIECE_BYTES)
            if not skip_line(opened) or opened.tell() >= file.end:
                break
            yield file._replace(end=opened.tell(), is_last=False)
            file = file._replace(start=opened.tell())
    yield file


def key_of(path: str) -> str:
    return sha256_of(os.fsencode(path))[:32]


def mark_at(file: BinaryIO, offset: int) -> int:
    start = file.seek(max(0, offset - _MARK_BYTES))
    return crc32(file.read(offset - start))
