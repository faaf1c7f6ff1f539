"""When a message's calls and all their hooks had ended. Only the session file tells that, a little late."""

import time
from contextlib import suppress

from audit.assistants.copilot.folder import copilot_folder
from audit.assistants.lines import decoded, tail, time_in
from audit.model.assistant import Env

_TRIES, _PAUSE, _FIRST_BYTES = 10, 0.05, 1 << 16


def ends_of_batches(env: Env, session: str, since_us: int, until_us: int) -> list[int]:
    """In order, and at least those from `since_us` on. It waits a moment for the one that follows `until_us`."""
    path, ends = copilot_folder(env) / "session-state" / session / "events.jsonl", []
    with suppress(ValueError):
        for _ in range(_TRIES if path.is_file() else 0):
            ends = _ends_since(str(path), since_us)
            if ends and ends[-1] >= until_us:
                break
            time.sleep(_PAUSE)
    return ends


def _ends_since(path: str, since_us: int) -> list[int]:
    size = _FIRST_BYTES
    while True:
        data = tail(path, size)
        is_whole = len(data) < size
        lines = data.split(b"\n")[0 if is_whole else 1 : -1]
        found = (decoded(line) for line in lines if b'"assistant.turn_end"' in line[:40])
        ends = sorted(time_in(str(line.get("timestamp"))) for line in found)
        if is_whole or (ends and ends[0] < since_us):
            return ends
        size *= 8
