"""What the launcher hands over."""

import marshal
import os
import sys
import time
from typing import Self

from msgspec import Struct

_PROCESS_WIDE = ("HOME", "PATH", "TZ")


class Request(Struct, frozen=True):
    code_folder: str
    assistant: str  # empty for the default one
    event: str  # the one that the hook is registered for, in case the payload cannot say
    event_id: str  # makes a retry harmless
    arrived_us: int
    env: dict[str, str]
    payload: bytes
    size: int

    @classmethod
    def decode(cls, data: bytes) -> Self:
        """The payload follows the head as it is. Raises `EOFError` where the launcher was killed on the way."""
        *_, sent, size = marshal.loads(data)
        start = max(0, len(data) - sent)
        code_folder, hook, event_id, arrived_us, raw_env, *_ = marshal.loads(data[:start])
        encoding = sys.getfilesystemencoding(), "surrogateescape"
        env = {name.decode(*encoding): value.decode(*encoding) for name, value in raw_env.items()}
        assistant, _, event = hook.rpartition(":")
        return cls(code_folder, assistant, event, event_id, arrived_us, env, data[start:], size)

    def adopt_environment(self) -> None:
        """Make `~`, the search for programs and local time mean here what they mean to the caller."""
        for name in _PROCESS_WIDE:
            value = self.env.get(name)
            if value is None:
                os.environ.pop(name, None)
            elif value != os.environ.get(name):
                os.environ[name] = value
        time.tzset()
