"""The views and procedures that confine an enrolled machine to adding to its own rows.

They run with the rights of the administrator who made them. A machine gets no UPDATE, not even on a view:
with it, `INSERT … ON DUPLICATE KEY UPDATE` takes over another account's row.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from storage.projections.calls import CERTAINTY
from storage.server.connection import Server
from storage.server.fleet import Views
from storage.server.layout import Layout
from storage.server.mysql import FORBIDDEN
from storage.server.own_views import OWNED, to_insert, to_read
from storage.server.shipped import CALLS, SHIPPED, USAGE, VERSIONS
from storage.server.streams import MOVED, OPENED
from storage.server.sums import keeping, rollups

_ME = "CONVERT(SUBSTRING_INDEX(USER(), '@', 1) USING utf8mb4) COLLATE utf8mb4_bin"
_IS_MINE = f"machine = (SELECT name FROM audit_machines WHERE name = {_ME} AND revoked_at IS NULL)"
_MY_STREAMS = f"SELECT id FROM audit_streams WHERE {_IS_MINE}"
_IS_ANOTHERS_NAME = f"""EXISTS (SELECT 1 FROM audit_machines
    WHERE LOWER(name) = LOWER({{}}) COLLATE utf8mb4_bin AND name != {_ME} AND revoked_at IS NULL)"""
_IMPOSTOR = "another machine is enrolled under the name of this host; use its account, or revoke it"
_NO_INSERT = ("audit_streams", "audit_prunings", "audit_reviews", "audit_sums")
_SHARED = ("audit_settings", "audit_schema_version")  # they say nothing about any machine
_TEXT = "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"

# A row may change only as the fold changes it. First, for each column of a call, when it stays as it is.
_HAS_ENDED = "tool_name IS NOT NULL AND status IN ('completed', 'failed')"
_IS_TIMED = f"{_HAS_ENDED} AND duration_ms > 0"  # an answer that has come before its request has no duration yet
_KEPT = {
    **dict.fromkeys(("tool_ms", "tokens_output", "response_timestamp"), _HAS_ENDED),
    **dict.fromkeys(("timestamp", "request_timestamp", "time_utc", "tokens_input", "tokens_total"), _IS_TIMED),
    "duration_ms": _IS_TIMED,
    "rule": f"rule IS NOT NULL AND (p_rule IS NULL OR {_HAS_ENDED})",
    "needed_permission": "needed_permission = 1",
    "targets": "TRUE",
    "status": _HAS_ENDED,
}
_RANK = "CASE {} " + " ".join(f"WHEN '{status}' THEN {rank}" for status, rank in CERTAINTY.items()) + " END"
_SIZE = "{0}input_tokens + {0}output_tokens + {0}cache_write_tokens + {0}cache_read_tokens + {0}web_searches"
_ONWARDS = {
    CALLS.name: f"{_RANK.format('p_status')} >= {_RANK.format('status')}",
    USAGE.name: f"(kind = 'remainder' OR {_SIZE.format('p_')} >= {_SIZE.format('')})",
}


class Part(NamedTuple):
    name: str
    statements: list[str]
    grant: str


def parts(server: Server, timezone: str | None) -> list[Part]:
    """From the tables as they are now, so adopted ones fit."""
    layouts = [Layout(server, table, timezone) for table in SHIPPED]
    return [
        *(Part(table, [], "SELECT ON") for table in _SHARED),
        *(view for table in OWNED for view in _views(server, table)),
        *_stream_procedures(),
        *(_row_procedure(layout) for layout in layouts if layout.table is not VERSIONS),
        *_sum_procedures(Views(server, timezone)),
        _procedure("newest_old_time", (), layouts[0].newest_old_time_sql() or "SELECT NULL"),
        _procedure("take_turn", ("value",), "UPDATE audit_settings SET value = p_value WHERE name = 'numbering'"),
        _procedure("latest_version", ("path",), f"SELECT MAX(version) FROM {VERSIONS.name} WHERE file_path = p_path"),
        _procedure(
            "mark_refusal",
            ("is_open", "stream_id", "seq"),
            f"""UPDATE audit_refusals SET is_open = p_is_open
            WHERE stream_id = p_stream_id AND seq = p_seq AND stream_id IN ({_MY_STREAMS})""",
        ),
    ]


def _views(server: Server, table: str) -> Iterator[Part]:
    mine = _IS_MINE if table == "audit_streams" else f"{OWNED[table]} IN ({_MY_STREAMS})"
    head = "CREATE OR REPLACE ALGORITHM = MERGE SQL SECURITY DEFINER VIEW"
    yield Part(to_read(table), [f"{head} {to_read(table)} AS SELECT * FROM {table} WHERE {mine}"], "SELECT ON")
    if table in _NO_INSERT:
        return
    columns = [name for name, type in server.columns(table).items() if name != "id" and not type.is_generated]
    if "piece" in columns:
        mine += " AND piece >= 0"
    if "host" in columns:
        mine += f" AND NOT {_IS_ANOTHERS_NAME.format(f'{table}.host')}"
    selection = f"SELECT `{'`, `'.join(columns)}` FROM {table} WHERE {mine}"
    yield Part(to_insert(table), [f"{head} {to_insert(table)} AS {selection} WITH CHECK OPTION"], "INSERT ON")


def _stream_procedures() -> Iterator[Part]:
    under_own_name = _refusal(_IS_ANOTHERS_NAME.format("p_host"), _IMPOSTOR)
    yield _procedure(
        "open_stream",
        OPENED,
        under_own_name,
        _refusal(
            f"EXISTS (SELECT 1 FROM audit_streams WHERE journal_id = p_journal_id AND NOT machine <=> {_ME})",
            "this journal is on the server under another account; enroll this machine with --journal ID",
        ),
        f"INSERT INTO audit_streams (machine, {', '.join(OPENED)}) VALUES ({_ME}, p_{', p_'.join(OPENED)})",
    )
    yield _procedure(
        "lock_streams",
        ("journal_id",),
        f"SELECT id FROM audit_streams WHERE journal_id = p_journal_id AND machine = {_ME} FOR UPDATE",
    )
    changes = ", ".join(f"{name} = p_{name}" for name in MOVED)
    yield _procedure(
        "move_stream",
        (*MOVED, "id"),
        under_own_name,
        f"UPDATE audit_streams SET {changes} WHERE id = p_id AND {_IS_MINE} AND seq <= p_seq",
    )


def _sum_procedures(views: Views) -> Iterator[Part]:
    only_own = _refusal(f"p_stream_id NOT IN ({_MY_STREAMS})", "this journal belongs to another account")
    for table in rollups.TABLES:
        summing = keeping.statements(views, table, "p_stream_id", "p_block")
        yield _procedure(f"sum_{table}", ("stream_id", "block"), only_own, *summing)


def _row_procedure(layout: Layout) -> Part:
    """A text is written once. The assignments run in order, so a column comes after those that it keeps."""
    table, columns = layout.table, layout.changing
    kept = {name: f"{digest} IS NOT NULL" for text, digest in table.texts.items() for name in (text, digest)}
    kept |= _KEPT if table is CALLS else {}
    values = {name: f"IF({condition}, {name}, p_{name})" for name, condition in kept.items() if name in columns}
    values |= {name: f"p_{name}" for name in columns if name not in kept}
    changes = ", ".join(f"{name} = {value}" for name, value in values.items())
    row = f"id = p_id AND changed_seq <= p_changed_seq AND stream_id IN ({_MY_STREAMS}) AND {_ONWARDS[table.name]}"
    return _procedure(f"change_{table.name}", (*columns, "id"), f"UPDATE {table.name} SET {changes} WHERE {row}")


def _refusal(condition: str, reason: str) -> str:
    return (
        f"IF {condition} THEN SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = {FORBIDDEN}, MESSAGE_TEXT = '{reason}'; END IF"
    )


def _procedure(name: str, parameters: Sequence[str], *body: str) -> Part:
    typed = ", ".join(f"p_{each} {'BIGINT' if _is_key(each) else _TEXT}" for each in parameters)
    create = f"CREATE PROCEDURE audit_{name} ({typed}) SQL SECURITY DEFINER BEGIN {'; '.join(body)}; END"
    return Part(f"audit_{name}", [f"DROP PROCEDURE IF EXISTS audit_{name}", create], "EXECUTE ON PROCEDURE")


def _is_key(parameter: str) -> bool:
    """All other values travel as text, which the column converts."""
    return parameter in ("id", "stream_id", "seq", "changed_seq", "block")
