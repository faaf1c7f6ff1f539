"""What the user ran through us, in the table of `audit log`."""

from cli.text import count
from storage.reader import Reader, Row
from storage.reads import operations


def status_of(operation: Row) -> str:
    """Of an undo or a restore, only each path tells how it went."""
    if operation["exit_code"] is None:
        return "ran"
    return "failed" if operation["exit_code"] else "completed"


def as_listed(reader: Reader, operation: Row) -> Row:
    """With the fields that the columns of a call read."""
    what = operation["script"] or _paths(operations.files(reader, operation["id"]))
    targets = operation["targets"] and f"on {', '.join(operation['targets'].split())}: "
    shown = {"tool_name": "(you)", "status": status_of(operation), "duration_ms": None, "summary": targets + what}
    return operation | shown


def _paths(files: list[Row]) -> str:
    return files[0]["path"] if len(files) == 1 else count(len(files), "path")
