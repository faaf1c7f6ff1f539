"""`audit check`."""

import os
from contextlib import closing
from typing import Annotated

import typer

from audit.app.self_test import cases, verdict_on
from audit.app.trial import Trial, Tried
from audit.system.home import Home
from cli import opening, options
from cli.check_input import check_batch, payload_in
from cli.output import Format, emit, warn
from cli.progress import progress
from cli.text import count, printable
from storage.clock import microseconds, now_us
from storage.journal import Journal

app = options.new_app()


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
    cwd = options.folder_of(cwd)
    with closing(Journal(home.journal)) as journal:
        trial = Trial(opening.config(), home, journal, dict(os.environ))
        if batch:
            has_finding = check_batch(batch, trial, cwd, time_us, format)
        elif payload:
            given = {"cwd": cwd} | payload_in(payload)
            has_finding = _show(trial.of_payload(given, time_us), format)
        else:
            has_finding = _show(trial.of_command(command or "", cwd, time_us), format)
    for notice in trial.notices:
        warn(notice)
    raise typer.Exit(has_finding)


def _show(outcome: Tried, format: Format) -> bool:
    """Returns whether the verdict is other than pass."""
    if format == "table":
        from cli.explanation import explain

        print(*explain(outcome), sep="\n")
    else:
        emit([outcome.row()], format)
    return outcome.decision != "pass"


def _self_test() -> bool:
    """Returns whether any case failed."""
    results = [(case, verdict_on(case.command)) for case in progress(list(cases()), "Judging")]
    wrong = [(case, verdict) for case, verdict in results if verdict != case.expected]
    for case, verdict in wrong:
        print(printable(f"expected {case.expected}, got {verdict}: {case.command}"))
    print(f"{len(results) - len(wrong):,} of {count(len(results), 'case')} are judged as expected.")
    return bool(wrong)
