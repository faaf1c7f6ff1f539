"""`audit export`."""

from audit.app.export import exported
from cli import opening, options
from cli.columns import Column
from cli.output import emit

app = options.new_app()

_COLUMNS = [
    Column("seq", lambda event: event["seq"], is_number=True),
    Column("time", lambda event: event["time"]),
    Column("type", lambda event: event["type"]),
    Column("payload", lambda event: event["payload"], overflow="cut"),
]


@app.command(rich_help_panel="Look")
def export(format: options.FormatOption = "jsonl") -> None:
    """Print every event as a line of JSON, oldest first.

    Example: `audit export | gzip > events.jsonl.gz`
    """
    with opening.reading() as reader, reader.snapshot():
        emit(exported(reader), format, _COLUMNS)
