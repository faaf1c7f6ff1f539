"""Masking in JSON that has been through redaction once already."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import msgspec

from audit.redact.detector import encoded, masked

if TYPE_CHECKING:
    from audit.redact.known import KnownValues


def with_strings_changed(value: Any, change: Callable[[str], str], keys: bool = False) -> Any:
    """A copy of JSON that is no deeper than redaction leaves it."""
    if isinstance(value, dict):
        return {change(key) if keys else key: with_strings_changed(item, change, keys) for key, item in value.items()}
    if isinstance(value, list):
        return [with_strings_changed(item, change, keys) for item in value]
    return change(value) if isinstance(value, str) else value


def without_known(stored: bytes, known: "KnownValues") -> bytes | None:
    """Stored JSON with the known values masked. None if it holds none."""

    def mask(text: str) -> str:
        data = encoded(text)
        return masked(data, known.spans(data))

    has_escapes = b"\\" in stored
    if not known or not (has_escapes or known.spans(stored)):
        return None
    value = msgspec.json.decode(stored)
    changed = with_strings_changed(_numbers_as_text(value, known), mask, keys=True)
    return msgspec.json.encode(changed) if changed != value else None


def _numbers_as_text(value: Any, known: "KnownValues") -> Any:
    """Only those that are a known value, such as a PIN."""
    if isinstance(value, dict):
        return {key: _numbers_as_text(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [_numbers_as_text(item, known) for item in value]
    return str(value) if type(value) is int and known.spans(b"%d" % value) else value
