"""Whether the journal holds the call that a requirement needs.

The table `evidence` has the time of the latest such call for each key, up to the requirement's cursor. The calls after
the cursor are read one by one, so the answer is right however far the index has got; `indexing` keeps them few.
"""

import re
from collections.abc import Callable, Iterator
from hashlib import blake2b
from typing import Any, Literal, NamedTuple

import msgspec

from audit.config.guard import CallPattern, as_tuple
from audit.config.workflow import Requirement
from audit.guard.matching import matches_call
from audit.model.actions import Run
from audit.model.assistant import Assistants
from audit.model.call import Call
from audit.model.command import Command
from audit.model.patterns import linear_pattern
from audit.redact.truncation import serialize
from audit.rules.context import Context
from audit.shell.reader import read
from audit.shell.statuses import vouched_for
from storage import evidence
from storage.call_facts import input_in, response_in
from storage.reader import Reader

STRIDE = 20_000  # events that are read in one go

_EDITION = 2  # of what counts as a success; with another, the index is built anew
_SUCCESS = ("success", "ok")  # the fields by which a result says whether it is one
_REHEARSING = frozenset({"--just-print", "--recon", "--collect-only", "--co", "--list-tests", "--listTests"})
_ENDS_IN_BACKGROUND = r"(?<![&>|\\])&\s*+(?:disown|echo\b[^\n;&]*+)?\s*+\Z"


class Sought(NamedTuple):
    place: str  # the session or project; empty for all
    values: list[Any]  # of the fields that must be equal
    since: str  # a timestamp; empty for ever


class Need:
    """The earlier calls that would satisfy one requirement."""

    def __init__(self, requirement: Requirement, assistants: Assistants) -> None:
        self._requirement, self._fields, self._assistants = requirement, list(requirement.fields.values()), assistants
        self.id = _digest([requirement.needed, self._fields, requirement.scope, requirement.unless_output, _EDITION])

    def cursor(self, reader: Reader) -> int:
        return evidence.cursor(reader, self.id)

    def was_ever_met(self, reader: Reader) -> bool:
        """As far as the index has got."""
        return evidence.has_any(reader, self.id)

    def is_met(self, reader: Reader, sought: Sought, allow_seconds: Callable[[float], None]) -> bool:
        key = _key(sought.place, sought.values)
        failure = _of_failure(key)
        with reader.snapshot():
            latest = {each: evidence.latest(reader, self.id, each, sought.since) for each in (key, failure)}
            if latest[key] and not self._requirement.since_change:
                return True
            cursor, head = self.cursor(reader), reader.head()[0]
            for until in range(head, cursor, -STRIDE):
                if head - cursor > STRIDE // 10:
                    allow_seconds(10)
                calls = self.calls(reader, max(cursor, until - STRIDE), until, sought.place, sought.since)
                if newer := dict(sorted(call for call in calls if call[0] in latest)):
                    latest |= newer
                    break
        return latest[key] > latest[failure]

    def calls(
        self, reader: Reader, after: int, until: int, place: str | None = None, since: str = ""
    ) -> Iterator[tuple[str, str]]:
        """The key and the time of each such call that one of these events ended.

        Where the files' state matters, a failure outweighs an earlier success, so it has a key too.
        """
        for pattern in self._requirement.needed:
            traces = _traces(pattern)
            search = evidence.Search(self._requirement.scope, place, since, _tools(pattern), pattern.is_about_commands)
            for row in evidence.ended(reader, search, after, until):
                if traces and not any(trace in (row.request or b"").lower() for trace in traces):
                    continue
                call = self._call(row, input_in(row.request) if row.request else evidence.ids_in_input(reader, row))
                if not self._matches(pattern, call):
                    continue
                key, ending = (
                    _key(row.place, [call.fields[name] for name in self._fields]),
                    self._ending(reader, call, row),
                )
                if ending == "success":
                    yield key, row.timestamp
                elif ending == "failure" and self._requirement.since_change:
                    yield _of_failure(key), row.timestamp

    def _call(self, row: evidence.Ended, given: Any) -> Call:
        cwd = row.cwd or "/"
        return self._assistants[row.assistant].recorded_call("after", row.tool, given, cwd, cwd)

    def _matches(self, pattern: CallPattern, call: Call) -> bool:
        def commands() -> list[Command]:
            if not isinstance(run := call.action, Run):
                return []
            narrow = list if self._requirement.unless_output else vouched_for  # its output then tells of a failure
            found = read(run.command, call.cwd, {}, dialect=run.dialect, narrow=narrow).commands
            return [command for command in found if not _is_rehearsal(command)]

        has_fields = not any(is_absent(call.fields.get(name)) for name in self._fields)
        return has_fields and matches_call(pattern, call, commands)

    def _ending(self, reader: Reader, call: Call, row: evidence.Ended) -> Literal["success", "failure", "unknown"]:
        sign_of_failure = self._requirement.unless_output
        content = reader.content(row.response_digest) if row.response_digest else None
        response = response_in(content.plain()) if content else None
        ended = self._assistants[call.assistant].wire.action_of(call.tool or "", call.input, call.cwd, response)
        if isinstance(ended, Run) and _is_unfinished(ended):
            return "unknown"
        if row.status == "failed" or _reports_failure(response):
            return "failure"
        if sign_of_failure and not content:
            return "unknown"
        if row.status == "unknown" and not sign_of_failure:
            return "unknown"
        if sign_of_failure and any(map(linear_pattern(sign_of_failure).search, _texts(response))):
            return "failure"
        return "success"


def as_recorded(context: Context) -> Any:
    """The call's input as the journal will have it, and so as it compares with earlier ones."""
    return _stored(context, context.call.input)


def fields_as_recorded(context: Context) -> Any:
    return _stored(context, context.call.fields)


def _stored(context: Context, value: Any) -> Any:
    return msgspec.json.decode(serialize(context.redactor.value(value))[0])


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


def _of_failure(key: str) -> str:
    return f"failed {key}"


def _digest(value: Any) -> str:
    return blake2b(repr(value).encode(errors="replace"), digest_size=12).hexdigest()


def _tools(pattern: CallPattern) -> str:
    """A text with the name of every tool that can match, or none where globs leave that open."""
    names = "" if pattern.is_about_commands else " ".join(as_tuple(pattern.tool))
    return "" if re.search(r"[*?\[]", names) else names


def _traces(pattern: CallPattern) -> list[bytes]:
    """A command line that runs the program has one of these in it; the others need no parsing."""
    globs = (glob for written in as_tuple(pattern.program) for glob in written.split("|"))
    return [max(re.split(r"(?a)\[.*\]|[^\w.-]", glob), key=len).lower().encode() for glob in globs]


def _is_rehearsal(command: Command) -> bool:
    options = _REHEARSING | {"-n"} if command.program in ("make", "just") else _REHEARSING
    return not options.isdisjoint(command.args)


def _is_unfinished(run: Run) -> bool:
    """A call in the background is answered when it starts, which says nothing about how it ends."""
    return run.in_background or run.was_interrupted or re.search(_ENDS_IN_BACKGROUND, run.command) is not None


def _reports_failure(response: Any) -> bool:
    """As an object, or as JSON in one of its texts."""
    parts = response.values() if isinstance(response, dict) else ()
    results = [response, *parts, *(_decoded(text) for text in _texts(response) if text.lstrip()[:1] == "{")]
    return any(
        result.get("isError") is True or any(result.get(name) is False for name in _SUCCESS)
        for result in results
        if isinstance(result, dict)
    )


def _decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
