"""What `audit handover new` is asked for, and the note that it leaves where it cannot write the script."""

from pathlib import Path

import msgspec

NOTE_SUFFIX = ".audit-handover"


class Request(msgspec.Struct):
    name: str
    commands: bytes
    why: str
    rollback: str


def leave(request: Request) -> Path:
    """In the working folder, the one place that a sandbox lets a command write to and that a hook knows."""
    note = Path.cwd() / f"{request.name}{NOTE_SUFFIX}"
    note.write_bytes(msgspec.json.encode(request))
    return note
