"""`audit check`."""

import os
from codecs import BOM_UTF8
from contextlib import closing
from typing import Annotated, Any

import typer

from audit.app.self_test import cases, verdict_on
from audit.app.trial import Trial, Tried
from audit.model.payloads import parse_payload, text_of
from audit.system.home import Home
from cli import opening, options
from cli.output import Format, emit, warn
from cli.progress import progress
from cli.text import count, printable
from storage.clock import microseconds, now_us
from storage.errors import Failure
from storage.journal import Journal
from storage.reader import Row

app = options.new_app()

_ACCEPTED = {"stop": ("ask", "deny")}


@app.command()
def check(
    command: Annotated[str | None, typer.Argument(help="A command line, in quotes.", show_default=False)] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Judge it as if it were this time.")] = None,
    cwd: Annotated[str, typer.Option(metavar="DIR", help="Judge it as if run here; DIR need not exist.")] = ".",
    payload: Annotated[
        typer.FileBinaryRead | None, typer.Option(metavar="FILE", help="Judge a hook's payload; `-` is stdin.")
    ] = None,
    batch: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="FILE", help="Judge JSON lines with `command` and perhaps `expect`; `-` is stdin."),
    ] = None,
    self_test: Annotated[bool, typer.Option("--self-test", help="Judge the shipped cases.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """Explain the verdict on a command, layer by layer. Nothing is run or recorded.

    Example: `audit check "ssh pve1 'qm destroy 105'"`
    """
    are_given = [command is not None, payload is not None, batch is not None, self_test]
    if are_given.count(True) != 1:
        raise typer.BadParameter("give one of COMMAND, --payload, --batch and --self-test")
    if self_test:
        raise typer.Exit(_self_test())
    moment, home = options.time_of(at, "--at"), Home.locate()
    time_us = microseconds(moment) if moment else now_us()
    cwd = _folder(cwd)
    with closing(Journal(home.journal)) as journal:
        trial = Trial(opening.config(), home, journal, dict(os.environ))
        if batch:
            has_finding = _check_batch(batch, trial, cwd, time_us, format)
        elif payload:
            given = {"cwd": cwd} | _object(payload.read(), payload.name)
            has_finding = _show(trial.of_payload(given, time_us), format)
        else:
            has_finding = _show(trial.of_command(command or "", cwd, time_us), format)
    for notice in trial.notices:
        warn(notice)
    raise typer.Exit(has_finding)


def _folder(path: str, start: str = ".") -> str:
    return os.path.abspath(os.path.join(start, os.path.expanduser(path)))


def _show(outcome: Tried, format: Format) -> bool:
    """Returns whether the verdict is other than pass."""
    if format == "table":
        from cli.explanation import explain

        print(*explain(outcome), sep="\n")
    else:
        emit([outcome.row()], format)
    return outcome.decision != "pass"


def _check_batch(lines: typer.FileBinaryRead, trial: Trial, cwd: str, time_us: int, format: Format) -> bool:
    """Returns whether any verdict differs from its line's `expect`."""
    differences = []

    def judged(number: int, line: bytes) -> Row:
        case = _object(line, f"{lines.name}, line {number}")
        if not isinstance(case.get("command"), str):
            raise Failure(f'{lines.name}, line {number} has no command; write {{"command": "ls"}}')
        folder, tool = text_of(case, "cwd"), text_of(case, "tool")
        directory = _folder(folder, cwd) if folder else cwd
        row = trial.of_command(case["command"], directory, time_us, tool).row()
        expected = (text_of(case, "expect") or "").lower()
        if expected and row["decision"] not in _ACCEPTED.get(expected, (expected,)):
            differences.append(f"line {number}: expected {expected}, but the verdict is {row['decision']}")
        return row

    numbered = enumerate(lines.read().removeprefix(BOM_UTF8).splitlines(), 1)
    rows = (judged(number, line) for number, line in numbered if line.strip())
    emit(rows, "jsonl" if format == "table" else format)
    for difference in differences:
        warn(difference)
    return bool(differences)


def _object(data: bytes, origin: str) -> dict[str, Any]:
    try:
        return parse_payload(data)
    except ValueError as error:
        raise Failure(f"{origin} is no JSON object ({error}); correct it, and save it as UTF-8") from error


def _self_test() -> bool:
    """Returns whether any case failed."""
    results = [(case, verdict_on(case.command)) for case in progress(list(cases()), "Judging")]
    wrong = [(case, verdict) for case, verdict in results if verdict != case.expected]
    for case, verdict in wrong:
        print(printable(f"expected {case.expected}, got {verdict}: {case.command}"))
    print(f"{len(results) - len(wrong):,} of {count(len(results), 'case')} are judged as expected.")
    return bool(wrong)
