"""`audit history`."""

from datetime import tzinfo

from audit.files.versions import History
from cli import opening, options
from cli.calls import summary
from cli.files import PathArgument, size
from cli.output import Column, emit
from cli.text import local_time
from storage.listing import by_id
from storage.reader import Reader, Row, Source

app = options.new_app()

_SHORT_REASONS = {"Claude Code Pre-Hook Backup": "before", "Claude Code Post-Hook Backup": "after"}


@app.command(rich_help_panel="Undo")
def history(
    path: PathArgument,
    server: options.ServerFlag = False,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """List the saved versions of a file, oldest first, with the call behind each.

    Example: `audit history src/Controller.php`
    """
    zone = options.zone_of(tz)
    with opening.source(server) as source:
        file = History(source, path)
        gaps = [row for row in file.gaps() if format == "table" or row["note"] != "deleted"]
        rows = file.entries()
        if not rows and not gaps:
            raise file.nothing_saved()
        if gaps:
            rows = sorted(rows + gaps, key=lambda row: row["changed_at"])
        rows = [row | {"call": _call(source, row)} for row in rows]
    emit(rows, format, _columns(zone, server))


def _call(source: Source, row: Row) -> str | None:
    call = isinstance(source, Reader) and row["call_id"] and by_id(source, row["call_id"])
    if not call:
        return None
    return f"{call['tool_name']}: {summary(call)}" if summary(call) != row["file_path"] else str(call["tool_name"])


def _columns(zone: tzinfo | None, server: bool) -> list[Column]:
    def what(row: Row) -> str:
        reason = _SHORT_REASONS.get(row["reason"], row["reason"])
        if row["version"] is None:
            return f"{row['note']}, by {row['call']}" if row["call"] else str(row["note"])
        return " ".join(filter(None, [row["note"] and f"({row['note']})", reason, row["call"]]))

    return [
        Column("version", lambda row: row["version"] or "-", is_number=True, style=lambda _: "bold"),
        Column("time", lambda row: local_time(row["changed_at"], zone) if row["changed_at"] else ""),
        Column("size", lambda row: size(row["file_size"]), is_number=True),
        *[Column("host", lambda row: row["host"])] * server,
        Column("call", lambda row: row["call_id"] or row["tool_use_id"], is_number=True, style=lambda _: "dim"),
        Column("what", what, style=lambda row: "yellow" if row["note"] else "", overflow="cut"),
    ]
