"""The runs of hand-over scripts, the undos and the restores."""

from itertools import islice

from storage.errors import Failure
from storage.filters import Filters
from storage.reader import Reader, Row
from storage.reads.targets import matches

FILTERS = frozenset({"host", "user", "since", "until"})  # the others are about an assistant's work

_FILES = """SELECT file_path AS path, before_version AS from_version, after_version AS to_version,
    CASE WHEN changed IS NULL THEN 'its end is not recorded' WHEN NOT changed THEN 'unchanged' END AS note
    FROM file_changes WHERE call_id IS NULL AND tool_use_id = :id ORDER BY file_path"""


def latest(reader: Reader, filters: Filters, target: str | None, limit: int) -> list[Row]:
    where, parameters = filters.where()
    rows = reader.rows(f"SELECT * FROM operations WHERE {where} ORDER BY timestamp DESC", parameters)
    wanted = (row for row in rows if not target or matches(row["targets"].split(), target))
    return list(islice(wanted, limit))


def required(reader: Reader, id: str) -> Row:
    for row in reader.rows("SELECT * FROM operations WHERE id = :id", {"id": id}):
        return row
    raise Failure(f"there is no prompt, call, undo, restore or hand-over {id}; `audit log` shows the ids")


def files(reader: Reader, id: str) -> list[Row]:
    """Rows of `path`, `from_version`, `to_version` and `note`."""
    return list(reader.rows(_FILES, {"id": id}))
