"""`audit search`."""

import re
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from audit.app.listing import candidates_for
from cli import opening, options
from cli.calls import call_columns, summary
from cli.columns import Column
from cli.filters import Selection, filtered
from cli.output import emit, say, warn
from cli.progress import progress, spinner
from storage.reader import Row
from storage.search import Query

app = options.new_app()

_SURELY_SHOWN_CHARS = 24


class _TakesAnyText(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """What is none of this command's options is text, also `--force` and `-name`."""
        names = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        end = args.index("--") if "--" in args else len(args)
        text = [arg for arg in args[:end] if arg.startswith("-") and re.sub(r"=.*|(?<=^-n)\d+", "", arg) not in names]
        return super().parse_args(ctx, [*(arg for arg in args[:end] if arg not in text), "--", *text, *args[end + 1 :]])


@app.command(cls=_TakesAnyText)
@filtered
def search(
    text: Annotated[list[str], typer.Argument(help='Words that must all occur, and "phrases in double quotes".')],
    selection: Selection,
    format: options.FormatOption = "table",
) -> None:
    """Find prompts and calls by any text in them or in their responses, in any letter case.

    Example: `audit search "permission denied" --since 7d`
    """
    query = Query(" ".join(text))
    with opening.history(selection.server) as past:
        candidates = candidates_for(past, query, lambda batches: progress(batches, "Indexing"), warn)
        with spinner("Searching"):
            rows = selection.listing.latest(past, where=candidates, keep=query.matches)
    rows = opening.masking().rows(rows) if format == "table" else rows
    columns = [each for each in call_columns(selection.zone, with_origin=selection.server) if each.title != "took"]
    found = Column("found", lambda row: _found(row, query), style=lambda _: "dim", overflow="cut")
    emit(rows, format, [*columns, found])
    if format == "table" and len(rows) == selection.listing.limit:
        say(f"These are the latest {selection.listing.limit:,}; --limit shows more.")
    elif format == "table" and not rows:
        say(f"No prompt or call contains {' and '.join(f'`{term}`' for term in query.terms) or 'that'}.")


def _found(row: Row, query: Query) -> str:
    """What the summary does not show already."""
    return query.excerpt(row, unless_in=summary(row)[:_SURELY_SHOWN_CHARS])
