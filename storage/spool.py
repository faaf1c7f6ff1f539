"""Events that wait for the journal: one finished file each, oldest first."""

import os
from pathlib import Path

import msgspec

from storage.clock import now_us
from storage.disk import write_atomically
from storage.event import NewEvent


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, event: NewEvent) -> None:
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        write_atomically(self.folder / f"{now_us():020}-{event.event_id}.event", msgspec.msgpack.encode(event))

    def waiting(self) -> list[Path]:
        return self._files(".event")

    def unreadable(self) -> list[Path]:
        return self._files(".unreadable")

    def read(self, path: Path) -> NewEvent | None:
        """A damaged file is set aside, where `audit doctor` finds it, so that it holds up no other."""
        try:
            return msgspec.msgpack.decode(path.read_bytes(), type=NewEvent)
        except (msgspec.DecodeError, UnicodeDecodeError):
            path.rename(path.with_suffix(".unreadable"))
            return None

    def _files(self, suffix: str) -> list[Path]:
        try:
            return [self.folder / name for name in sorted(os.listdir(self.folder)) if name.endswith(suffix)]
        except (FileNotFoundError, NotADirectoryError):
            return []
