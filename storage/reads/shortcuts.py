"""Conditions that spare SQLite a walk through the whole journal, without an index that each call would have to write.

A listing walks back in time until it has enough rows, which is quick only where many match. The few are named.
"""

from msgspec.structs import replace

from storage.filters import ANY_ROW, NO_ROW, Condition, Filters, both, with_ids
from storage.reader import Reader

_FEW_IDS, _FEW_ON_THEIR_DAYS = 5000, 200
_DAY_AFTER = "DATE({}, '+1 day')"


def for_filters(reader: Reader, filters: Filters) -> Condition:
    """It holds for every row that they admit."""
    if filters.session or filters.sessions:
        return ANY_ROW
    by_status = _with_status(reader, filters.status) if filters.status else ANY_ROW
    by_names = _with_names(reader, replace(filters, status=None, since=None, until=None))
    return both(by_status, by_names)


def of_indexed(reader: Reader, where: Condition) -> Condition:
    """For `protokoll`, the rows of `calls` that one of its indexes finds."""
    sql, parameters = where
    count, first, last = reader.first(f"SELECT COUNT(*), MIN(id), MAX(id) FROM calls WHERE {sql}", parameters)
    if count <= _FEW_IDS:
        return f"id IN (SELECT id FROM calls WHERE {sql})", parameters
    this_one = f"SELECT 1 FROM (SELECT id AS own FROM calls WHERE {sql}) WHERE own = id"
    return f"+id BETWEEN {first:d} AND {last:d} AND EXISTS ({this_one})", parameters


def each_value(column: str) -> str:
    """A query for those that are not empty, which leaps through the column's index from one to the next."""
    following = f"SELECT MIN({column}) FROM calls WHERE {column} != '' AND {column} > value"
    steps = f"SELECT '' UNION ALL SELECT ({following}) FROM leaps WHERE value IS NOT NULL"
    return f"WITH RECURSIVE leaps (value) AS ({steps}) SELECT value FROM leaps WHERE value != ''"


def _with_status(reader: Reader, status: str) -> Condition:
    """Each session has an index of its statuses."""
    sessions = f"{each_value('session_id')} UNION ALL VALUES (''), (NULL)"
    sql = f"""SELECT id FROM ({sessions}) CROSS JOIN calls INDEXED BY calls_by_session
        WHERE session_id IS value AND status = ? LIMIT {_FEW_IDS}"""
    ids = [id for (id,) in reader.tuples(sql, (status,))]
    return with_ids(ids) if len(ids) < _FEW_IDS else ANY_ROW


def _with_names(reader: Reader, names: Filters) -> Condition:
    """The sums of each day know its tools, projects, hosts, users and assistants."""
    if not names.given():
        return ANY_ROW
    where, parameters = names.where()
    summed = f"FROM tool_sums WHERE {where} AND calls + prompts > 0"
    latest = f"SELECT {_DAY_AFTER.format('timestamp')}, calls + prompts {summed} ORDER BY timestamp DESC"
    if not (days := list(reader.tuples(f"{latest} LIMIT {_FEW_ON_THEIR_DAYS}", parameters))):
        return NO_ROW
    if sum(count for _, count in days) >= _FEW_ON_THEIR_DAYS:
        return "timestamp < :after_last_day", {"after_last_day": days[0][0]}
    sql = f"""SELECT id FROM (SELECT DISTINCT timestamp AS day {summed}) CROSS JOIN calls INDEXED BY calls_by_time
        WHERE timestamp >= day AND timestamp < {_DAY_AFTER.format("day")} AND {where}"""
    return with_ids(id for (id,) in reader.tuples(sql, parameters))
