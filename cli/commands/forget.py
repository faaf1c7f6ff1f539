"""`audit forget`."""

from typing import Annotated

import typer

from audit.app import forget as erasing
from audit.system.home import Home
from cli import opening, options
from cli.asking import require_consent_to_erase
from cli.calls import call_columns
from cli.output import emit
from cli.progress import spinner
from cli.text import count, printable

app = options.new_app()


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
        from cli.forgetting_a_secret import forget_secret  # with the redactor

        forget_secret(versions, yes)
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
        print(erasing.SERVER_KEEPS_IT)
    print("The assistant's own transcript may still have the text; change a secret that has leaked.")
