"""The files that `audit check` is given: a payload, or a batch of commands, which all cores judge."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

from msgspec import Struct

from audit.app.trial import Trial
from audit.model.payloads import parse_payload, text_of
from cli import options
from cli.output import Format, emit, warn
from storage.errors import Failure
from storage.parallel import in_parallel
from storage.reader import Row

_ACCEPTED = {"stop": ("ask", "deny")}
_CASES_AT_ONCE = 250


class _Case(Struct):
    line: int
    command: str
    cwd: str
    tool: str | None
    expected: str


class _Judged(Struct):
    rows: list[Row]
    notices: dict[str, None]


def check_batch(file: BinaryIO, trial: Trial, cwd: str, time_us: int, format: Format) -> bool:
    """Returns whether any verdict differs from its line's `expect`."""
    cases = list(_cases(file, cwd))
    parts = [slice(first, first + _CASES_AT_ONCE) for first in range(0, len(cases), _CASES_AT_ONCE)]
    differences: list[str] = []

    def rows_of(part: slice, judged: _Judged) -> list[Row]:
        trial.notices |= judged.notices
        differences.extend(_differences(cases[part], judged.rows))
        return judged.rows

    with in_parallel(partial(_judge, trial, time_us, cases), parts, _Judged) as results:
        rows = (row for part in map(rows_of, parts, results.in_order) for row in part)
        emit(rows, "jsonl" if format == "table" else format)
    for difference in differences:
        warn(difference)
    return bool(differences)


def payload_in(file: BinaryIO) -> dict[str, Any]:
    return _object(file.read(), file.name)


def _object(data: bytes, origin: str) -> dict[str, Any]:
    try:
        return parse_payload(data)
    except ValueError as error:
        raise Failure(f"{origin} is no JSON object ({error}); correct it, and save it as UTF-8") from error


def _cases(file: BinaryIO, cwd: str) -> Iterator[_Case]:
    for number, line in enumerate(file.read().removeprefix(BOM_UTF8).splitlines(), 1):
        if not line.strip():
            continue
        origin = f"{file.name}, line {number}"
        case = _object(line, origin)
        if not isinstance(case.get("command"), str):
            raise Failure(f'{origin} has no command; write {{"command": "ls"}}')
        given_cwd, expected = text_of(case, "cwd"), text_of(case, "expect") or ""
        directory = options.folder_of(given_cwd, cwd) if given_cwd else cwd
        yield _Case(number, case["command"], directory, text_of(case, "tool"), expected.lower())


def _judge(trial: Trial, time_us: int, cases: list[_Case], part: slice) -> _Judged:
    rows = [trial.of_command(case.command, case.cwd, time_us, case.tool).row() for case in cases[part]]
    return _Judged(rows, trial.notices)


def _differences(cases: list[_Case], rows: list[Row]) -> Iterator[str]:
    for case, row in zip(cases, rows, strict=True):
        if case.expected and row["decision"] not in _ACCEPTED.get(case.expected, (case.expected,)):
            yield f"line {case.line}: expected {case.expected}, but the verdict is {row['decision']}"
