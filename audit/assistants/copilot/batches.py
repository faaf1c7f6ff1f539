"""When a message's calls and all their hooks had ended. Only the session file tells that, a little late."""

import time
from contextlib import suppress
from pathlib import Path

from audit.assistants.copilot.folder import copilot_folder
from audit.assistants.lines import decoded, time_in

_TRIES, _PAUSE = 10, 0.05


def ends_of_batches(session: str, until_us: int) -> list[int]:
    """In order. It waits a moment for the one that follows `until_us`."""
    path, ends = copilot_folder() / "session-state" / session / "events.jsonl", []
    with suppress(OSError, ValueError):
        for _ in range(_TRIES):
            ends = _ends_in(path)
            if ends and ends[-1] >= until_us:
                break
            time.sleep(_PAUSE)
    return ends


def _ends_in(path: Path) -> list[int]:
    with path.open("rb") as file:
        lines = [line for line in file if b'"assistant.turn_end"' in line[:40] and line.endswith(b"\n")]
    return sorted(time_in(str(decoded(line).get("timestamp"))) for line in lines)
