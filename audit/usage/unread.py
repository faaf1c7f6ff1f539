"""What is new in the transcripts, cut into pieces that any process can turn into events."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256
from typing import BinaryIO
from zlib import crc32

from audit.model.assistant import Assistant
from audit.model.payloads import skip_line
from audit.model.record import Piece
from storage.reader import Reader
from storage.reads import imports
from storage.usage_facts import Extent

PIECE_BYTES = 4 << 20
_MARK_BYTES = 1024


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

    changed = (
        file._replace(start=_read_up_to(reader, file, extent))
        for file in files.values()
        if file.modified_us >= since_us
    )
    for file in sorted((file for file in changed if file.start < file.end), key=age):
        with suppress(OSError):
            yield from _cut(file)


def _read_up_to(reader: Reader, file: Piece, extent: Extent) -> int:
    """A file that shrank or was rewritten is read again from its start."""
    for offset, mark, modified_us in imports.positions(reader, key_of(file.path), extent):
        if (offset, modified_us) == (file.end, file.modified_us):
            return file.end
        with suppress(OSError), open(file.path, "rb") as opened:
            if offset <= file.end and mark_at(opened, offset) == mark:
                return int(offset)
    return 0


def _cut(file: Piece) -> Iterator[Piece]:
    """Pieces end where a line does."""
    while file.end - file.start > PIECE_BYTES:
        with open(file.path, "rb") as opened:
            opened.seek(file.start + PIECE_BYTES)
            if not skip_line(opened) or opened.tell() >= file.end:
                break
            yield file._replace(end=opened.tell())
            file = file._replace(start=opened.tell())
    yield file


def key_of(path: str) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:32]


def mark_at(file: BinaryIO, offset: int) -> int:
    start = file.seek(max(0, offset - _MARK_BYTES))
    return crc32(file.read(offset - start))
