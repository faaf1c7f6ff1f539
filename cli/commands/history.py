"""`audit history`."""

from datetime import tzinfo

from audit.files.versions import WITHOUT_NEW_CONTENT, FileVersions
from cli import opening, options
from cli.calls import summary
from cli.columns import Column
from cli.files import PathArgument, size
from cli.output import emit
from cli.text import local_time
from storage.projections.files import REASONS
from storage.reader import Row
from storage.reads.history import History

app = options.new_app()

_STAGES = ("before", "after")
_SHORT_REASONS = {REASONS[stage].format(""): stage for stage in _STAGES}
_SHORT_REASONS |= {
    f"{stage.capitalize()} audit {command}": f"{stage} audit {command}"
    for stage in _STAGES
    for command in ("undo", "restore")
}


@app.command()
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
    with opening.history(server) as past:
        file = FileVersions(past, path)
        gaps = [row for row in file.gaps() if format == "table" or row["note"] not in WITHOUT_NEW_CONTENT]
        rows = file.entries()
        if not rows and not gaps:
            raise file.nothing_saved()
        if gaps:
            rows = sorted(rows + gaps, key=lambda row: row["changed_at"])
        rows = [row | {"call": _call(past, row)} for row in rows]
    emit(rows, format, _columns(zone, server))


def _call(past: History, row: Row) -> str | None:
    call = past.journal and row["call_id"] and past.row(row["call_id"])
    if not call:
        return None
    call = opening.masking().row(call)
    return f"{call['tool_name']}: {summary(call)}" if summary(call) != row["file_path"] else str(call["tool_name"])


def _columns(zone: tzinfo | None, server: bool) -> list[Column]:
    def what(row: Row) -> str:
        reason = next(
            (short for end, short in _SHORT_REASONS.items() if (row["reason"] or "").endswith(end)), row["reason"]
        )
        if row["version"] is None:
            cause = row["call"] or row["tool_use_id"]
            return f"{row['note']}, by {cause}" if cause else str(row["note"])
        return " ".join(filter(None, [row["note"] and f"({row['note']})", reason, row["call"]]))

    return [
        Column("version", lambda row: row["version"] or "-", is_number=True, style=lambda _: "bold"),
        Column("time", lambda row: local_time(row["changed_at"], zone) if row["changed_at"] else ""),
        Column("size", lambda row: size(row["file_size"]), is_number=True),
        *([Column("host", lambda row: row["host"])] if server else []),
        Column("call", lambda row: row["call_id"] or row["tool_use_id"], is_number=True, style=lambda _: "dim"),
        Column("what", what, style=lambda row: "yellow" if row["note"] else "", overflow="cut"),
    ]
