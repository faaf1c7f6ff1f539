"""`audit query`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from audit.app.query import result_of, statement_of
from audit.system.home import Home
from cli import opening, options
from cli.output import emit, warn
from cli.progress import spinner
from queries import named_queries

app = options.new_app()


@app.command()
def query(
    sql: Annotated[
        str | None,
        typer.Argument(
            metavar="[SQL|NAME]", help="Leave it out to list the names.", autocompletion=lambda: list(named_queries())
        ),
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of a `:NAME` in the SQL.")
    ] = None,
    server: options.ServerFlag = False,
    format: options.FormatOption = "table",
) -> None:
    """Run read-only SQL, or a named query, on the journal or the server. Its times are UTC.

    Example: `audit query "SELECT tool_name, COUNT(*) FROM protokoll GROUP BY 1"`
    """
    if sql is None:
        emit(({"name": name, "answers": _title(text)} for name, text in named_queries().items()), format)
        return
    statement = statement_of(sql)
    if not all("=" in each for each in param or ()):
        raise typer.BadParameter("write NAME=VALUE", param_hint="--param")
    values = dict(each.split("=", 1) for each in param or ())
    with ExitStack() as stack:
        with spinner("Asking"):
            result = result_of(Home.locate(), statement, values, server, warn, opening.CATCHING_UP)
            names, rows = stack.enter_context(result)
        emit(rows, format, names=names)


def _title(sql: str) -> str:
    return sql.split("\n")[0].removeprefix("-- ")
