"""What the journal knows about the beginning of the call that ends now."""

from msgspec import Struct

from audit.hook.context import Hook
from storage.clock import microseconds, parse_timestamp
from storage.errors import JournalError
from storage.file_state import State, path_of
from storage.projections.files import read_state

_CALL = "SELECT id, timestamp, cwd FROM calls WHERE session_id IS :session AND "
_BY_ID = _CALL + "tool_use_id = :id"
_WITHOUT_ID = _CALL + "status = 'pending' AND tool_use_id IS NULL AND tool_name = :tool ORDER BY id LIMIT 1"
_OPEN = "SELECT before_state FROM file_changes WHERE call_id = ? AND changed IS NULL ORDER BY id"


class Start(Struct):
    timestamp: str
    cwd: str
    states: dict[str, State]

    @property
    def time_us(self) -> int:
        return microseconds(parse_timestamp(self.timestamp))


def start_of(hook: Hook) -> Start | None:
    """None where the journal cannot be read just now, or has missed the beginning."""
    message = hook.message
    names = {"session": message.session, "id": message.call_id, "tool": message.tool}
    try:
        reader = hook.reader()
        if not (call := reader.first(_BY_ID if message.call_id else _WITHOUT_ID, names)):
            return None
        states = [read_state(text) for (text,) in reader.tuples(_OPEN, call[:1])]
    except (JournalError, UnicodeEncodeError):
        return None
    return Start(call[1], call[2] or message.cwd, {path_of(state.path): state for state in states})
