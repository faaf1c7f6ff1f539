"""Sessions, and the prompts that divide them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from storage.errors import Failure
from storage.filters import Condition, Filters, among
from storage.reader import Reader, Row, Source
from storage.reads.listing import Position, after, before, by_ids

OF_A_BEGINNING = ("timestamp", "project", "host", "user", "assistant", "source", "tool_name", "status")

_STARTING = "SELECT DISTINCT session_id FROM {} WHERE SUBSTR(session_id, 1, :length) = :start {} LIMIT 3"
_BY_INDEX = "AND session_id >= :start AND session_id < :start || CHAR(1114111)"
_LAST_TIMES = "SELECT session_id, MAX(timestamp) AS last_at FROM calls WHERE session_id != '' AND {where} GROUP BY 1"
_LAST_TIMES_BY_INDEX = """SELECT session_id, (SELECT MAX(timestamp) FROM calls INDEXED BY calls_in_session
        WHERE session_id = known.session_id AND {where}) AS last_at
    FROM (SELECT DISTINCT session_id FROM session_sums WHERE session_id != '' AND {who}) AS known"""
_PROMPTS = "FROM calls WHERE session_id = :session AND tool_name IS NULL"
_FIRST = """SELECT session_id,
    (SELECT id FROM calls WHERE session_id = known.session_id AND tool_name IS NULL ORDER BY timestamp, id LIMIT 1)
        AS prompt,
    (SELECT id FROM calls WHERE session_id = known.session_id ORDER BY timestamp, id LIMIT 1) AS step
    FROM ({}) AS known"""
_CHANGED = "SELECT session_id, file_path FROM file_changes WHERE changed AND {0}"
_SHIPPED = "SELECT session_id, file_path FROM file_backup_history WHERE {0}"
_IMPORTED = "SELECT session_id, edited_path FROM calls WHERE edited_path IS NOT NULL AND status = 'completed' AND {0}"


def full_id(source: Source, start: str) -> str:
    """The id of the one session that starts like this. With none, what was given."""
    if list(source.rows("SELECT id FROM calls WHERE session_id = :start LIMIT 1", {"start": start})):
        return start
    by_index = _BY_INDEX if isinstance(source, Reader) else ""
    found = {
        row["session_id"]
        for table in ("calls", "token_usage")
        for row in source.rows(_STARTING.format(table, by_index), {"start": start, "length": len(start)})
    }
    return only_id(start, found)


def only_id(start: str, found: set[str]) -> str:
    if start in found or not found:
        return start
    if len(found) > 1:
        raise Failure(f"several sessions start with {start}, such as {' and '.join(sorted(found)[:2])}; give more")
    return str(found.pop())


def last_active(source: Source, filters: Filters) -> list[Row]:
    """Rows of `session_id` and `last_at`, the latest first."""
    where, parameters = filters.where()
    who, _ = replace(filters, since=None, until=None, tool=None, status=None).where()
    sql = _LAST_TIMES_BY_INDEX if isinstance(source, Reader) else _LAST_TIMES
    rows = [row for row in source.rows(sql.format(where=where, who=who), parameters) if row["last_at"]]
    return sorted(rows, key=lambda row: (row["last_at"], row["session_id"]), reverse=True)


def beginnings(source: Source, sessions: Sequence[str]) -> dict[str, tuple[Row, Row]]:
    """For each, its first row and the row that gives it its title: the first prompt, if it has one."""
    sql, parameters = _as_table(source, sessions)
    firsts = [row for row in source.rows(_FIRST.format(sql), parameters) if row["step"]]
    columns = f"id, request, {', '.join(OF_A_BEGINNING)}"
    return beginning_rows(firsts, lambda ids: by_ids(source, ids, columns=columns))


def _as_table(source: Source, sessions: Sequence[str]) -> tuple[str, Row]:
    """For DISTINCT, SQLite would go through all their rows."""
    if isinstance(source, Reader):
        return "SELECT value AS session_id FROM json_each(:ids)", {"ids": msgspec.json.encode(sessions).decode()}
    sql, parameters = among("session_id", sessions)
    return f"SELECT DISTINCT session_id FROM calls WHERE {sql}", parameters


def beginning_rows(firsts: list[Row], read: Callable[[list[int]], Iterable[Row]]) -> dict[str, tuple[Row, Row]]:
    """From rows of `session_id` and the ids `step` and `prompt`. `read` gives `id`, `request` and `OF_A_BEGINNING`."""
    ids = {first[name] for first in firsts for name in ("step", "prompt")} - {None}
    rows = {row["id"]: row | {"response": None} for row in read(sorted(ids))}
    return {each["session_id"]: (rows[each["step"]], rows[each["prompt"] or each["step"]]) for each in firsts}


def unfinished(source: Source, sessions: Sequence[str]) -> set[str]:
    sql, parameters = among("session_id", sessions)
    rows = source.rows(f"SELECT DISTINCT session_id FROM calls WHERE status = 'pending' AND {sql}", parameters)
    return {row["session_id"] for row in rows}


def changed_files(source: Source, sessions: Sequence[str]) -> Counter[str]:
    sql, parameters = among("session_id", sessions)
    paths = f"{_CHANGED if isinstance(source, Reader) else _SHIPPED} UNION {_IMPORTED}".format(sql)
    rows = source.rows(f"SELECT session_id, COUNT(*) AS files FROM ({paths}) AS paths GROUP BY 1", parameters)
    return Counter({row["session_id"]: row["files"] for row in rows})


def prompts(source: Source, session: str) -> list[Position]:
    rows = source.rows(f"SELECT timestamp, id {_PROMPTS} ORDER BY timestamp, id", {"session": session})
    return [Position(**row) for row in rows]


def prompt_of(source: Source, call: Row) -> Row | None:
    """The one that the client names, or else the last before the call."""
    names = {"session": call["session_id"], "prompt": _prompt_id(source, call)}
    named = source.rows(f"SELECT id {_PROMPTS} AND prompt_id = :prompt ORDER BY id LIMIT 1", names)
    ids = [row["id"] for row in named]
    return next(by_ids(source, ids), None) or prompt_before(source, call["session_id"], Position.of(call))


def prompt_before(source: Source, session: str | None, place: Position) -> Row | None:
    sql, parameters = before(place)
    latest = f"SELECT id {_PROMPTS} AND {sql} ORDER BY timestamp DESC, id DESC LIMIT 1"
    return next(by_ids(source, [row["id"] for row in source.rows(latest, parameters | {"session": session})]), None)


def calls_of(source: Source, prompt: Row) -> Condition:
    """Those that name the prompt, and those that name none and follow it."""
    follows, names = after(Position.of(prompt))
    names |= {"session": prompt["session_id"], "prompt": _prompt_id(source, prompt)}
    for following in source.rows(f"SELECT timestamp, id {_PROMPTS} AND {follows} ORDER BY 1, 2 LIMIT 1", names):
        sql, parameters = before(Position(**following))
        follows, names = f"{follows} AND {sql}", names | parameters
    which = f"prompt_id = :prompt OR (prompt_id IS NULL AND {follows})" if names["prompt"] else follows
    return f"id IN (SELECT id FROM calls WHERE session_id = :session AND tool_name IS NOT NULL AND ({which}))", names


def _prompt_id(source: Source, row: Row) -> str | None:
    (found,) = source.rows("SELECT prompt_id FROM calls WHERE id = :id", {"id": row["id"]})
    return found["prompt_id"] or None
