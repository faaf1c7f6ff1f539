"""The message with which a turn ends. No hook brings it, and the session file has it about a tenth of a second late."""

import os
import time
from contextlib import suppress

from audit.assistants.hook_payloads import fields_of
from audit.assistants.lines import decoded, tail, text_in
from audit.model.call import Call
from audit.model.record import Payload

_TRIES, _PAUSE, _END_BYTES = 40, 0.025, 1 << 18


def await_closing_message(call: Call) -> str | None:
    if not (call.transcripts and os.path.isdir(os.path.dirname(call.transcripts[0]))):
        return None
    for _ in range(_TRIES):
        last = _last_message(call.transcripts[0])
        data = fields_of(last.get("data"))
        if last.get("type") == "assistant.message" and not data.get("toolRequests"):
            return text_in(data.get("content"))
        time.sleep(_PAUSE)
    return None


def _last_message(path: str) -> Payload:
    with suppress(ValueError, RecursionError):
        lines = (decoded(line) for line in reversed(tail(path, _END_BYTES).split(b"\n")) if b'.message"' in line[:40])
        return next((line for line in lines if "agentId" not in line and line.get("type") != "system.message"), {})
    return {}
