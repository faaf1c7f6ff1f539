"""Copilot CLI's usage. Its database has a response at once, and its session file only some time after the last hook."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from audit.assistants.ledger import response_of, tokens
from audit.assistants.lines import Count, Id, time_in
from storage.usage_facts import Response, Tokens

_DATABASE = "session-store.db"
_OF_SESSION = """SELECT created_at, agent_id, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    time_to_first_token_ms FROM assistant_usage_events WHERE session_id = ? ORDER BY id"""


class Usage(Struct, rename="camel"):
    model: Id = None
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    time_to_first_token_ms: float | None = None

    def counted(self) -> Tokens:
        cached, written = self.cache_read_tokens, self.cache_write_tokens
        return tokens(sent=self.input_tokens, cached=cached, written=written, output=self.output_tokens)

    def response(self, session: str, agent: str | None, time_us: int) -> Response:
        """The two places share no id, and their times differ, so what was measured names it."""
        used = self.counted()
        id = ":".join(map(str, (session, agent or "", *used.counts(), f"{self.time_to_first_token_ms or 0:.3f}")))
        return response_of(id, self.model, time_us, agent, used)


def in_database(folder: Path, session: str) -> list[Response]:
    """Empty where it cannot be read."""
    uri = f"{(folder / _DATABASE).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error, ValueError, TypeError), closing(sqlite3.connect(uri, timeout=0.2, uri=True)) as db:
        return [
            _usage(values).response(session, agent, time_in(time))
            for time, agent, *values in db.execute(_OF_SESSION, (session,))
        ]
    return []


def _usage(values: list[object]) -> Usage:
    return msgspec.convert(dict(zip(Usage.__struct_encode_fields__, values, strict=True)), Usage)
