"""The ways in which one value is written: as it is, escaped for a URL, JSON, HTML or a shell, and in base64."""

import json
import re
from binascii import a2b_base64, b2a_base64, unhexlify
from collections.abc import Callable, Iterator
from functools import partial, reduce

ANCHOR_BYTES = 4

_SEARCHED_BYTES = 48  # for an anchor
_BASE64 = rb"[A-Za-z\d+/]{11,}+={0,2}"
_URL_SAFE = bytes.maketrans(b"+/", b"-_")
_ENTITIES = {b"&": b"&amp;", b"<": b"&lt;", b">": b"&gt;", b'"': b"&quot;", b"'": b"&#039;"}
_KINDS = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", b"a" * 26 + b"A" * 26 + b"0" * 10
)


def _percent_encoded(kept: bytes, form: bytes, text: bytes) -> bytes:
    return re.sub(rb"[^\w%b.~-]" % kept, lambda char: form % char[0][0], text)


def _behind_backslashes(chars: bytes, text: bytes) -> bytes:
    return re.sub(chars, rb"\\\g<0>", text)


def _in_json(only_ascii: bool, text: bytes) -> bytes:
    return json.dumps(text.decode(errors="ignore"), ensure_ascii=only_ascii)[1:-1].encode()


_ESCAPES: tuple[Callable[[bytes], bytes], ...] = (
    partial(_percent_encoded, b"", b"%%%02X"),
    partial(_percent_encoded, b"", b"%%%02x"),
    partial(_percent_encoded, b"", b"%%25%02X"),  # twice, as in an address that a redirect carries
    partial(_percent_encoded, b"/", b"%%%02X"),
    partial(_percent_encoded, b"!'()*", b"%%%02X"),  # JavaScript's
    lambda text: _percent_encoded(b" ", b"%%%02X", text).replace(b" ", b"+"),
    partial(_in_json, False),
    partial(_in_json, True),
    partial(_behind_backslashes, rb'["\\/]'),  # PHP's JSON
    partial(_behind_backslashes, rb'["\\$`]'),  # a shell's double quotes
    partial(_behind_backslashes, rb"[^\w%+,./:=@\x80-\xff-]"),  # a shell's bare word
    partial(_behind_backslashes, rb"[][\\/.*^$&]"),  # sed
    lambda text: re.sub(rb"""[&<>"']""", lambda char: _ENTITIES[char[0]], text),
)


def spellings(value: bytes) -> dict[bytes, int]:
    """Each with the place of its anchor; the value itself comes first.

    All anchors stand for the same four bytes of the value, so that together they give no more of it away than one.
    """
    at = _rarest_place(value)
    found = {value: at}
    if not value.isalnum():
        for escape in _ESCAPES:
            found.setdefault(escape(value), len(escape(value[:at])))
    for text, place in _in_base64(value, at):
        found.setdefault(text, place)
        found.setdefault(text.translate(_URL_SAFE), place)
    return found


def readings(text: bytes) -> Iterator[bytes]:
    """The values of which the text may be a spelling, itself first."""
    yield text
    if b"%" in text:
        yield re.sub(rb"%([\dA-Fa-f]{2})", lambda escape: unhexlify(escape[1]), text)
    if b"\\" in text:
        yield re.sub(rb"\\(\W)", rb"\1", text)
    if b"&" in text:
        yield reduce(lambda plain, pair: plain.replace(pair[1], pair[0]), reversed(_ENTITIES.items()), text)
    if len(text) % 4 == 0 and re.fullmatch(_BASE64, text):
        decoded = a2b_base64(text).removesuffix(b"\n")
        if re.fullmatch(rb"[ -~]++", decoded):
            yield decoded
            yield decoded.partition(b":")[2]  # Basic authentication has the user in front


def _rarest_place(value: bytes) -> int:
    """Where letters, digits and signs change most, ordinary text is least likely to have the same bytes."""
    kinds = value[:_SEARCHED_BYTES].translate(_KINDS)
    changes = list(map(int.__ne__, kinds, kinds[1:]))
    return max(range(len(kinds) - ANCHOR_BYTES + 1), key=lambda at: sum(changes[at : at + ANCHOR_BYTES - 1]))


def _in_base64(value: bytes, at: int) -> Iterator[tuple[bytes, int]]:
    """Inside a longer text a value starts at one of three offsets. Only the characters that it alone decides count."""
    for offset in range(3):
        encoded = b2a_base64(bytes(offset) + value, newline=False)
        start, end = _first_whole_character(offset), (offset + len(value)) * 8 // 6
        yield encoded[start:end], _first_whole_character(offset + at) - start


def _first_whole_character(byte: int) -> int:
    return (byte * 8 + 5) // 6
