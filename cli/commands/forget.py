"""`audit forget`."""

import sys
from collections.abc import Iterator
from getpass import getpass
from typing import Annotated

import typer

from audit.app import forget as erasing
from audit.system.home import Home
from cli import opening, options
from cli.asking import require_consent_to_erase
from cli.calls import call_columns
from cli.output import emit
from cli.progress import progress, spinner
from cli.text import abridged, count, printable
from storage.errors import Failure

app = options.new_app()

_SERVER = "The server keeps it until the next `audit sync`; for an enrolled machine, until its administrator agrees."
_SHOWN_IDS = 20


@app.command()
def forget(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID]…", help="The ids that `audit log` shows, without --server."),
    ] = None,
    secret: Annotated[
        bool, typer.Option("--secret", help="Erase one value from every text. It is asked for, or read from stdin.")
    ] = False,
    versions: Annotated[
        bool,
        typer.Option("--versions", help="With --secret: also erase the saved files that hold it. Undo loses them."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase prompts and calls, or one secret from every recorded text: here and, with the next sync, on the server.

    Example: `audit forget 42 43`
    """
    if secret and ids:
        raise typer.BadParameter("give --secret no value, since it asks for one; clear this line from your history")
    if secret:
        _forget_secret(_read_secret(yes), versions, yes)
    elif versions:
        raise typer.BadParameter("this goes with --secret; a row's versions always go with it", param_hint="--versions")
    elif ids and all(map(options.is_row_id, ids)):
        _forget_rows(list(map(int, ids)), yes)
    else:  # without repeating what was given, which may be the secret
        raise typer.BadParameter("give the ids that `audit log` shows, or --secret alone")


def _forget_rows(ids: list[int], yes: bool) -> None:
    with opening.writing() as journal:
        plan = erasing.plan_rows(journal.reader(), ids)
        emit(plan.rows, "table", call_columns(None))
        print("\nRequest, response and verdicts will go; time, tool, status and figures stay.")
        for other in plan.same_answers:
            print(f"  also the response of row {other}, which is the same answer")
        for path, version in plan.versions:
            print(f"  also version {version} of {printable(path)}")
        require_consent_to_erase("Erase this for good?", yes)
        with spinner("Erasing"):
            erasing.forget_rows(Home.locate(), journal, plan)
    erased = {digest for digests in plan.digests.values() for digest in digests}
    print(f"Erased {count(len(erased), 'content')} from the journal.")
    if erasing.has_server(Home.locate()):
        print(_SERVER)
    print("The assistant's own transcript may still have the text; change a secret that has leaked.")


def _read_secret(yes: bool) -> str:
    if sys.stdin.isatty():
        return getpass("The secret (it is not shown): ").strip()
    given = sys.stdin.buffer.read() if yes else sys.stdin.buffer.readline()  # or else the next line is the answer
    try:
        value = given.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise Failure("nothing was erased, because stdin is not UTF-8; save the secret so, or type it in") from error
    if "\n" in value:
        raise Failure("nothing was erased, because stdin has several lines; run this once for each")
    return value


def _forget_secret(value: str, with_versions: bool, yes: bool) -> None:
    home = Home.locate()
    with opening.writing() as journal:
        plan = erasing.plan_secret(home, journal.reader(), value, lambda contents: progress(contents, "Searching"))
        print(
            f"It stands in {count(len(plan.texts), 'recorded text')}, and will become [REDACTED] there and from now on."
        )
        if plan.rows:
            print(f"  rows {abridged(plan.rows, _SHOWN_IDS)}")
        fate = "loses its content, and cannot be restored" if with_versions else "stays here, so that undo works"
        for path, version in plan.versions:
            print(f"  version {version} of {printable(path)} {fate}")
        require_consent_to_erase("Erase this for good?", yes)
        with spinner("Erasing"):
            outcome = erasing.forget_secret(home, journal, plan, with_versions=with_versions)
    is_shipped = bool(outcome.texts or plan.file_contents) and erasing.has_server(home)
    print("\n".join(map(printable, _ending(outcome, is_shipped))))


def _ending(outcome: erasing.SecretOutcome, is_shipped: bool) -> Iterator[str]:
    """Only where nothing that we wrote has it any more is it called erased."""
    is_gone = not (outcome.remnants or is_shipped)
    taken = {"recorded text": outcome.texts, "saved file": outcome.file_contents}
    places = " and ".join(count(number, noun) for noun, number in taken.items() if number)
    if places:
        yield f"Erased from {places}." if is_gone else f"It was taken out of {places}."
    elif is_gone:
        yield "Nothing was erased, because nothing here holds it: it was never stored, or it is mistyped."
    yield "It is masked from now on. Change a secret that has leaked."
    for transcript in outcome.transcripts:
        yield f"The assistant's own transcript has it too: {transcript}"
    if is_shipped:
        yield _SERVER
    if outcome.remnants:
        yield "It is STILL READABLE here. Beside each place is what removes it:"
        yield from (f"  {place}:  {remedy}" for place, remedy in outcome.remnants)
