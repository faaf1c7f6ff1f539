"""What the journal knows about the beginning of the call that ends now."""

from msgspec import Struct

from audit.rules.context import Context
from storage.clock import microseconds, parse_timestamp
from storage.errors import JournalError
from storage.file_state import State, path_of
from storage.reads import calls, files


class Beginning(Struct):
    time_us: int
    cwd: str
    states: dict[str, State]  # on this machine
    elsewhere: list[State]


def beginning_of(context: Context) -> Beginning | None:
    """None where the journal cannot be read just now, or has missed it."""
    call = context.call
    try:
        reader = context.reader()
        if not (row := calls.beginning(reader, call.session, call.id, call.tool)):
            return None
        states = files.open_states(reader, row.id)
    except (JournalError, UnicodeEncodeError):
        return None
    here = {path_of(state.path): state for state in states if not state.place}
    elsewhere = [state for state in states if state.place]
    return Beginning(microseconds(parse_timestamp(row.timestamp)), row.cwd or call.cwd, here, elsewhere)
