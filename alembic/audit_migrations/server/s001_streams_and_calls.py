"""Streams with their events and contents, and `protokoll`."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "s001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
BYTES = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
TIME = sa.Text().with_variant(mysql.DATETIME(fsp=6), "mysql")
NAME = sa.String(255)
HASH = sa.String(64)


def create(name: str, *parts: Any) -> None:
    """MySQL does not roll DDL back, so a migration that was interrupted must be able to run again."""
    op.create_table(name, *parts, if_not_exists=True, mysql_charset="utf8mb4", mysql_collate="utf8mb4_bin")


def upgrade() -> None:
    create(
        "audit_streams",
        sa.Column("id", ID, primary_key=True),
        sa.Column("journal_id", HASH, nullable=False),
        sa.Column("first_hash", HASH, nullable=False, unique=True),
        sa.Column("parent_id", sa.BigInteger),
        sa.Column("first_seq", sa.BigInteger, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("hash", HASH, nullable=False),
        sa.Column("host", NAME),
        sa.Column("user", NAME),
        sa.Column("synced_at", TIME),
    )
    create(
        "audit_events",
        sa.Column("stream_id", sa.BigInteger, primary_key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True),
        sa.Column("event_id", NAME, nullable=False),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("time_us", sa.BigInteger, nullable=False),
        sa.Column("type", NAME, nullable=False),
        sa.Column("facts", TEXT, nullable=False),
        sa.Column("hash", HASH, nullable=False),
    )
    create(
        "audit_contents",
        sa.Column("stream_id", sa.BigInteger, primary_key=True),
        sa.Column("digest", HASH, primary_key=True),
        sa.Column("piece", sa.Integer, primary_key=True),
        sa.Column("salt", BYTES, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("codec", sa.String(16), nullable=False),
        sa.Column("data", BYTES, nullable=False),
    )
    create(
        "protokoll",
        sa.Column("id", ID, primary_key=True),
        sa.Column("timestamp", TIME, nullable=False),
        sa.Column("request", TEXT),
        sa.Column("response", TEXT),
        sa.Column("request_timestamp", TIME),
        sa.Column("response_timestamp", TIME),
        *(sa.Column(name, sa.BigInteger) for name in ("duration_ms", "tool_ms")),
        *(sa.Column(name, sa.BigInteger) for name in ("tokens_input", "tokens_output", "tokens_total")),
        sa.Column("status", sa.String(16), nullable=False),
        *(sa.Column(name, NAME) for name in ("session_id", "tool_use_id", "tool_name", "agent_id")),
        sa.Column("project", sa.Text),
        *(sa.Column(name, NAME) for name in ("host", "user", "rule")),
        sa.Column("source", sa.String(16)),
        sa.Column("stream_id", sa.BigInteger),
        sa.Column("origin_seq", sa.BigInteger),
        sa.Column("origin_item", sa.Integer),
        sa.Column("changed_seq", sa.BigInteger),
        sa.UniqueConstraint("stream_id", "origin_seq", "origin_item", name="protokoll_origin"),
    )
