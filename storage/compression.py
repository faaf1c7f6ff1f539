"""Zstandard frames with a checksum. The library is loaded when it is first needed."""

from functools import lru_cache

_MAX_REMEMBERED_BYTES = 2 << 20


def compressed(plain: bytes) -> bytes:
    """What a call leaves goes to the journal and the mirror, and is what the next call finds."""
    return _remembered(plain) if len(plain) <= _MAX_REMEMBERED_BYTES else _compressed(plain)


def decompressed(frame: bytes) -> bytes:
    """Raises `ValueError`."""
    import zstandard

    try:
        return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        raise ValueError(f"damaged content: {error}") from error


def _compressed(plain: bytes) -> bytes:
    import zstandard

    return zstandard.ZstdCompressor(1, write_checksum=True).compress(plain)


_remembered = lru_cache(maxsize=2)(_compressed)
