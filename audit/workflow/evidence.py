"""Whether the journal holds the call that a requirement needs.

The table `evidence` has the time of the latest such call for each key, up to the requirement's cursor. The calls after
the cursor are read one by one, so the answer is right however far the index has got; `indexing` keeps them few.
"""

import re
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec

from audit.claude.message import SHELL_TOOLS, Message, read_message
from audit.guard.matching import matches_call
from audit.guard.settings import CallPattern, each
from audit.hook.context import Hook
from audit.redact.settings import linear_pattern
from audit.redact.truncation import serialize
from audit.shell.reader import read
from audit.shell.unwrapping import Dialect
from audit.workflow.settings import Requirement
from storage.reader import Reader

STRIDE = 20_000  # events that are read in one go

_ENDS_IN_BACKGROUND = r"(?<![&>|\\])&\s*+(?:disown|echo\b[^\n;&]*+)?\s*+\Z"

_CURSOR = "SELECT seq FROM evidence_cursors WHERE need = ?"
_INDEXED = "SELECT 1 FROM evidence WHERE need = ? AND key = ? AND timestamp >= ?"
_PLACES = {"all": "''", "project": "COALESCE(project, '')", "session": "COALESCE(session_id, '')"}
_COMPLETED = """SELECT {place}, timestamp, tool_name, cwd, response_digest, origin_seq, origin_item, data
    FROM calls LEFT JOIN contents ON digest = request_digest
    WHERE {{}} AND status = 'completed' AND timestamp >= :since AND {place} = COALESCE(:place, {place})
    AND tool_name IS NOT NULL AND (:tools = '' OR instr(:tools, tool_name))"""
_RANGES = (
    "origin_seq > :after AND origin_seq <= :until AND changed_seq = origin_seq",
    "changed_seq > :after AND changed_seq <= :until AND changed_seq > origin_seq",
)
_IDS = "SELECT json_extract(facts, '$.calls[' || ? || '].ids') FROM events WHERE seq = ?"


class Sought(NamedTuple):
    place: str  # the session or project; empty for all
    values: list[Any]  # of the fields that must be equal
    since: str  # a timestamp; empty for ever


class Need:
    """The earlier calls that would satisfy one requirement."""

    def __init__(self, requirement: Requirement) -> None:
        self._requirement, self._fields = requirement, list(requirement.fields.values())
        self.id = _digest([requirement.needed, self._fields, requirement.scope, requirement.unless_output])
        completed = _COMPLETED.format(place=_PLACES[requirement.scope])
        self._sql = " UNION ALL ".join(map(completed.format, _RANGES))

    def cursor(self, reader: Reader) -> int:
        return int(reader.value(_CURSOR, (self.id,)) or 0)

    def was_ever_met(self, reader: Reader) -> bool:
        """As far as the index has got."""
        return bool(reader.value("SELECT 1 FROM evidence WHERE need = ?", (self.id,)))

    def is_met(self, reader: Reader, sought: Sought, allow_seconds: Callable[[float], None]) -> bool:
        key = _key(sought.place, sought.values)
        with reader.snapshot():
            if reader.value(_INDEXED, (self.id, key, sought.since)):
                return True
            cursor, head = self.cursor(reader), reader.head()[0]
            for until in range(head, cursor, -STRIDE):
                if head - cursor > STRIDE // 10:
                    allow_seconds(10)
                calls = self.calls(reader, max(cursor, until - STRIDE), until, sought.place, sought.since)
                if any(found == key for found, _ in calls):
                    return True
        return False

    def calls(
        self, reader: Reader, after: int, until: int, place: str | None = None, since: str = ""
    ) -> Iterator[tuple[str, str]]:
        """The key and the time of each such call that was completed by one of these events."""
        bounds = {"after": after, "until": until, "place": place, "since": since}
        for pattern in self._requirement.needed:
            traces = _traces(pattern)
            for row in reader.tuples(self._sql, bounds | {"tools": _tools(pattern)}):
                where, time, tool, cwd, response, seq, item, request = row
                if traces and not (request and any(map(request.lower().__contains__, traces))):
                    continue
                given = msgspec.json.decode(request)["tool_input"] if request else _ids(reader, seq, item)
                call = read_message({"tool_name": tool, "cwd": cwd, "tool_input": given}, "PreToolUse", {})
                if self._matches(pattern, call) and self._has_succeeded(reader, call, response):
                    yield _key(where, [given[name] for name in self._fields]), time

    def _matches(self, pattern: CallPattern, call: Message) -> bool:
        if any(is_absent(call.input.get(name)) for name in self._fields):
            return False
        dialect: Dialect = "powershell" if call.tool == "PowerShell" else "posix"
        return matches_call(pattern, call, lambda: read(call.command or "", call.cwd, {}, dialect=dialect).commands)

    def _has_succeeded(self, reader: Reader, call: Message, digest: str | None) -> bool:
        sign_of_failure = self._requirement.unless_output
        content = reader.content(digest) if digest and (sign_of_failure or call.command) else None
        response = msgspec.json.decode(content.plain()).get("tool_response") if content else None
        if _is_unfinished(call, response):
            return False
        return not sign_of_failure or (
            content is not None and not any(map(linear_pattern(sign_of_failure, "").search, _texts(response)))
        )


def as_recorded(hook: Hook) -> Any:
    """The call's input as the journal will have it, and so as it compares with earlier ones."""
    return msgspec.json.decode(serialize(hook.config.redactor.value(hook.message.input))[0])


def is_absent(value: Any) -> bool:
    return value is None or value == ""


def comparable(value: Any) -> str:
    """425, 425.0 and "425" are one value."""
    if isinstance(value, str):
        return value.strip()
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return msgspec.json.encode(whole, order="sorted").decode()


def _key(place: str, values: list[Any]) -> str:
    return _digest([place, *map(comparable, values)])


def _digest(value: Any) -> str:
    return blake2b(repr(value).encode(errors="replace"), digest_size=12).hexdigest()


def _tools(pattern: CallPattern) -> str:
    """A text with the name of every tool that can match, or none where globs leave that open."""
    names = " ".join(SHELL_TOOLS if pattern.is_about_commands else each(pattern.tool))
    return "" if re.search(r"[*?\[]", names) else names


def _traces(pattern: CallPattern) -> list[bytes]:
    """A command line that runs the program has one of these in it; the others need no parsing."""
    globs = (glob for written in each(pattern.program) for glob in written.split("|"))
    return [max(re.split(r"(?a)\[.*\]|[^\w.-]", glob), key=len).lower().encode() for glob in globs]


def _is_unfinished(call: Message, response: Any) -> bool:
    """A call in the background is answered when it starts, which says nothing about how it ends."""
    is_interrupted = isinstance(response, dict) and response.get("interrupted")
    is_detached = re.search(_ENDS_IN_BACKGROUND, call.command or "")
    return bool(call.runs_in_background(response) or is_interrupted or is_detached)


def _ids(reader: Reader, seq: int, item: int) -> Any:
    """All that is left of an input that was erased."""
    return msgspec.json.decode(reader.value(_IDS, (item, seq)) or "{}")


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
