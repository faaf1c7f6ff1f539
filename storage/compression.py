"""Zstandard frames with a checksum. The library is loaded when it is first needed."""

from storage.recent import Recent


@Recent
def compressed(plain: bytes) -> bytes:
    import zstandard

    return zstandard.ZstdCompressor(1, write_checksum=True).compress(plain)


def decompressed(frame: bytes) -> bytes:
    """Raises `ValueError`."""
    import zstandard

    for plain, known in compressed.pairs:
        if known == frame:
            return plain
    try:
        return zstandard.decompress(frame)
    except zstandard.ZstdError as error:
        raise ValueError(f"damaged content: {error}") from error
