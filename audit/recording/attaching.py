"""A redacted value as a content of an event."""

from collections.abc import Callable
from typing import Any

from audit.redact.truncation import serialize
from storage.event import Content, NewEvent, Part

SaltOf = Callable[[bytes], bytes | None]  # of a text that is stored already, and so need not be again


def attach(event: NewEvent, redacted: Any, salt_of: SaltOf | None = None) -> Part:
    data, chars = serialize(redacted)
    return {**event.attach(Content.of_text(data, salt_of(data) if salt_of else None)), "chars": chars}
