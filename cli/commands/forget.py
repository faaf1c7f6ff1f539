"""`audit forget`."""

import sys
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
from cli.text import count, printable
from storage.errors import Failure

app = options.new_app()

_SERVER = "A server follows with the next `audit sync`; for an enrolled machine, once its administrator agrees."
_SHOWN_IDS = 20


@app.command(rich_help_panel="Maintain")
def forget(
    ids: Annotated[
        list[int] | None,
        typer.Argument(metavar="[ID]…", min=0, max=2**62, help="The ids that `audit log` shows, without --server."),
    ] = None,
    secret: Annotated[
        bool, typer.Option("--secret", help="Erase one value from every text. It is asked for, or read from stdin.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase prompts and calls, or one secret wherever it stands: here and, with the next sync, on the server.

    Example: `audit forget 42 43`
    """
    if secret == bool(ids):
        raise typer.BadParameter("give ids or --secret; the secret itself does not belong on the command line")
    if ids:
        _forget_rows(ids, yes)
    else:
        _forget_secret(_read_secret(yes), yes)
    print("The assistant's own transcript still has the text; change a secret that has leaked.")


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
    print(f"Erased {count(len(erased), 'content')}. {_SERVER}")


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


def _forget_secret(value: str, yes: bool) -> None:
    home = Home.locate()
    with opening.writing() as journal:
        plan = erasing.plan_secret(home, journal.reader(), value, lambda contents: progress(contents, "Searching"))
        print(
            f"It stands in {count(len(plan.texts), 'recorded text')}, and will become [REDACTED] there and from now on."
        )
        if plan.rows:
            more = f" and {len(plan.rows) - _SHOWN_IDS:,} more" if len(plan.rows) > _SHOWN_IDS else ""
            print(f"  rows {', '.join(map(str, plan.rows[:_SHOWN_IDS]))}{more}")
        for path, version in plan.versions:
            print(f"  version {version} of {printable(path)} stays here, and loses its content on the server")
        if plan.in_paths:
            print(f"  it stays in a path or id of {count(plan.in_paths, 'event')}, which the chain covers")
        require_consent_to_erase("Erase this for good?", yes)
        with spinner("Erasing"):
            was_found = erasing.forget_secret(home, journal, plan)
    if was_found:
        print(f"Erased. {_SERVER}")
    else:
        print(
            "Nothing was erased, because no text or file version holds it; was it mistyped? It is masked from now on."
        )
