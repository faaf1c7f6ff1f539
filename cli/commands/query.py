"""`audit query`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from audit.app.opening import server as open_server
from audit.system.home import Home
from cli import opening, options
from cli.output import emit
from queries import named_queries
from storage import user_sql
from storage.errors import Failure

app = options.new_app()


@app.command(rich_help_panel="Look")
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
    named = named_queries()
    if sql is None:
        emit(
            ({"name": name, "answers": text.split("\n")[0].removeprefix("-- ")} for name, text in named.items()), format
        )
        return
    if sql not in named and len(sql.split()) <= 1:
        raise Failure(f"there is no query named `{sql}`; the names are {', '.join(named)}")
    if not all("=" in each for each in param or ()):
        raise typer.BadParameter("write NAME=VALUE", param_hint="--param")
    sql, values = named.get(sql, sql), dict(each.split("=", 1) for each in param or ())
    with ExitStack() as stack:
        if server:
            from storage.server.user_sql import running  # with SQLAlchemy

            names, rows = stack.enter_context(running(stack.enter_context(open_server(Home.locate())), sql, values))
        else:
            names, rows = user_sql.run(stack.enter_context(opening.reading()), sql, values)
        emit(rows, format, names=names)
