"""The stored record: an event with its facts, and the contents that the facts point at.

Facts are never erased, so they hold no free text. Commands, prompts, answers and files are contents,
which the hash chain covers through their digests: erasing one leaves the chain intact.
"""

import os
import pwd
import re
import struct
from functools import cache
from typing import Any, NamedTuple, NotRequired, Self, TypedDict
from zlib import crc32

from msgspec import Struct, field

from storage.clock import now_us
from storage.compression import compressed, decompressed
from storage.digest import sha256_of
from storage.recent import Recent

FORMAT = 2
NO_HASH = "0" * 64
CREATED = "JournalCreated"
ERASURE = "Erasure"  # its fact `erased` lists the digests that may be missing

Facts = dict[str, Any]

# Inside a JSON string every quote is escaped, so only a real key can match.
_DIGEST = re.compile(r'"digest":"([0-9a-f]{64})"')
_SEAL, _SKIPPABLE_FRAME = struct.Struct("<III"), 0x184D2A50


class Part(TypedDict):
    """Any object in the facts that has the key `digest` points at a content."""

    digest: str
    chars: NotRequired[int]  # before truncation


class Content(NamedTuple):
    digest: str
    salt: bytes
    size: int
    codec: str
    data: bytes

    @classmethod
    def of_text(cls, plain: bytes, salt: bytes | None = None) -> Self:
        """Uncompressed, for views to read; salted, so that the digest of erased text confirms no guess."""
        salt = salt or os.urandom(16)
        return cls(sha256_of(salt + plain), salt, len(plain), "raw", plain)

    @classmethod
    def of_file(cls, plain: bytes, digest: str | None = None) -> Self:
        """Unsalted, so that the digest is the file's SHA-256 and equal files are stored once."""
        return cls(digest or file_digest(plain), b"", len(plain), "zstd", _sealed(compressed(plain)))

    def plain(self) -> bytes:
        return decode(self.codec, self.data)

    def is_intact(self) -> bool:
        try:
            plain = self.plain()
            return len(plain) == self.size and sha256_of(self.salt + plain) == self.digest
        except (ValueError, TypeError, MemoryError):
            return False


@Recent
def file_digest(plain: bytes) -> str:
    return sha256_of(plain)


def decode(codec: str, data: bytes) -> bytes:
    if codec == "raw":
        return data
    if codec != "zstd":
        raise ValueError(f"unknown codec {codec!r}")
    frame = data[: -_SEAL.size]
    if data != _sealed(frame):
        raise ValueError("damaged content")
    return decompressed(frame)


def _sealed(frame: bytes) -> bytes:
    """A frame has bits that decoding ignores. Its CRC follows in a skippable frame, so that no change goes unseen."""
    return frame + _SEAL.pack(_SKIPPABLE_FRAME, 4, crc32(frame))


class Event(NamedTuple):
    seq: int
    event_id: str
    format: int
    time_us: int
    type: str
    facts: str
    hash: str

    def hash_after(self, previous: str) -> str:
        return chained(previous, self[:-1])

    def digests(self) -> list[str]:
        return _DIGEST.findall(self.facts)


def chained(previous: str, columns: tuple[object, ...]) -> str:
    """SHA-256 of the previous hash and an event's other columns, each written as `length:bytes`."""
    fields = []
    for column in (previous, *columns):
        data = str(column).encode("utf-8", "surrogateescape")
        fields.append(b"%d:%b" % (len(data), data))
    return sha256_of(b"".join(fields))


@cache
def login() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())


def origin() -> Facts:
    return {"host": os.uname().nodename, "user": login()}


class NewEvent(Struct):
    """An event that has no place in the chain yet. Appending the same `event_id` again does nothing."""

    type: str
    facts: Facts = field(default_factory=origin)
    contents: list[Content] = field(default_factory=list)
    event_id: str = field(default_factory=lambda: os.urandom(16).hex())
    time_us: int = field(default_factory=now_us)

    def attach(self, content: Content) -> Part:
        self.contents.append(content)
        return {"digest": content.digest}
