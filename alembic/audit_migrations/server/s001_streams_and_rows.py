"""Streams with their events and contents, and the three tables of rows. Old scripts' tables are adopted."""

import os
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from audit_migrations.adoption import OldShape, statements_for

revision = "s001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NUMBER = sa.BigInteger()
SMALL = sa.Integer()
LONG = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
BYTES = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
TIME = sa.Text().with_variant(mysql.DATETIME(fsp=6), "mysql")
TEXT = sa.Text()
NAME = sa.String(255)
WORD = sa.String(32)
HASH = sa.String(64)

TABLES = sa.MetaData()


def table(name: str, *parts: Any) -> sa.Table:
    options: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
    return sa.Table(name, TABLES, *parts, **options)


def key(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type, primary_key=True) for name, type in types.items()]


def required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type, nullable=False) for name, type in types.items()]


def optional(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type) for name, type in types.items()]


def rows(name: str, time: str, *parts: Any) -> None:
    """A row's origin is the stream and the event that made it. Old scripts' rows have none."""
    table(
        name,
        *key(id=ID),
        *parts,
        *optional(stream_id=NUMBER, origin_seq=NUMBER, origin_item=SMALL, changed_seq=NUMBER),
        sa.Index(f"audit_{name}_origin", "stream_id", "origin_seq", "origin_item", unique=True),
        sa.Index(f"audit_{name}_time", time),
        sa.Index(f"audit_{name}_session", "session_id", mysql_length=16),
    )


table("audit_settings", *key(name=HASH), *required(value=TEXT))
table(
    "audit_streams",
    *key(id=ID),
    *required(journal_id=HASH, first_seq=NUMBER, first_hash=HASH, seq=NUMBER, hash=HASH, goal_seq=NUMBER),
    *optional(parent_id=NUMBER, host=NAME, user=NAME, path=TEXT, synced_at=TIME, old_until=TIME),
    sa.Index("audit_streams_start", "first_hash", unique=True),
    sa.Index("audit_streams_journal", "journal_id"),
)
table(
    "audit_events",
    *key(stream_id=NUMBER, seq=NUMBER),
    *required(event_id=NAME, format=SMALL, time_us=NUMBER, type=NAME, facts=LONG, hash=HASH),
)
table(
    "audit_contents",
    *key(id=ID),
    *required(root_id=NUMBER, digest=HASH, piece=SMALL, size=NUMBER, codec=WORD),
    *optional(salt=sa.LargeBinary(255), data=BYTES),  # NULL once erased: the account may not delete
    sa.Index("audit_contents_digest", "digest", mysql_length=12),
)
table("audit_refusals", *key(stream_id=NUMBER, seq=NUMBER), *required(is_open=SMALL))

rows(
    "protokoll",
    "timestamp",
    *required(timestamp=TIME),
    *optional(request=LONG, response=LONG, request_timestamp=TIME, response_timestamp=TIME),
    *optional(duration_ms=NUMBER, tool_ms=NUMBER, tokens_input=SMALL, tokens_output=SMALL, tokens_total=SMALL),
    *required(status=WORD),
    *optional(session_id=NAME, tool_use_id=NAME, tool_name=NAME, agent_id=NAME, project=TEXT, host=NAME, user=NAME),
    *optional(rule=NAME, source=WORD, prompt_id=NAME, cwd=TEXT, edited_path=TEXT, needed_permission=SMALL),
    *optional(request_digest=HASH, response_digest=HASH, event_seqs=TEXT),
)
rows(
    "file_backup_history",
    "changed_at",
    *required(file_path=TEXT),
    *optional(file_content=BYTES),
    *required(content_hash=HASH, version=SMALL, file_size=SMALL, changed_at=TIME, reason=NAME),
    *optional(host=NAME, session_id=NAME, tool_use_id=NAME, file_mode=SMALL),
    sa.Index("audit_file_backup_history_path", "file_path", "version", mysql_length={"file_path": 255}),
)
rows(
    "token_usage",
    "timestamp",
    *required(timestamp=TIME, response_id=TEXT, kind=WORD),
    *optional(session_id=NAME, agent_id=NAME, project=TEXT, host=NAME, user=NAME),
    *required(model=NAME, speed=NAME, input_tokens=NUMBER, output_tokens=NUMBER, cache_write_tokens=NUMBER),
    *required(cache_write_1h_tokens=NUMBER, cache_read_tokens=NUMBER, web_searches=NUMBER, is_partial=SMALL),
)

# An adopted table keeps its times in the old rows' zone, so our rows there get the exact time beside them.
OLD_SHAPES = {
    "protokoll": OldShape(needs=("id", "request"), gains=optional(time_utc=TIME)),
    "file_backup_history": OldShape(
        needs=("id", "file_path", "file_content", "version"),
        gains=optional(time_utc=TIME),
        unique=("file_path", "version"),
        exact=("file_path",),
    ),
}


def plan(connection: sa.Connection) -> list[str]:
    """What is left to do. MySQL does not roll DDL back, so a run that was interrupted goes on from where it stood."""
    settings = f"SELECT 'server_id', '{os.urandom(16).hex()}' FROM (SELECT 1) AS one"
    return [
        *statements_for(connection, TABLES.tables.values(), OLD_SHAPES),
        f"INSERT INTO audit_settings {settings} WHERE NOT EXISTS (SELECT 1 FROM audit_settings)",
    ]


def upgrade() -> None:
    for statement in plan(op.get_bind()):
        op.get_bind().exec_driver_sql(statement, execution_options={"no_parameters": True})
