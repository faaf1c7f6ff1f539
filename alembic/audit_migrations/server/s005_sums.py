"""The sums from which reports are made. Sync fills them, so this only makes room."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from audit_migrations.adoption import statements_for

revision = "s005"
down_revision = "s004"

_NAMES = "session_id host user assistant tool_name rule model speed first_step first_prompt"
_TEXTS = "project targets path"
_NUMBERS = """context_over first_at last_at calls failed blocked prompts estimated_tokens total_ms max_ms input_tokens
    output_tokens cache_write_tokens cache_write_1h_tokens cache_read_tokens web_searches responses partial_responses
    blocks requests wait_ms edits"""
_INDEXES = (
    ("file_backup_history", "audit_file_backup_history_call", "tool_use_id(32)"),
    ("protokoll", "audit_protokoll_old", "origin_item, id"),  # the old scripts' rows have no item
)

SUMS = sa.Table(
    "audit_sums",
    sa.MetaData(),
    sa.Column("roll_up", sa.String(16), primary_key=True),
    *(sa.Column(name, sa.BigInteger(), primary_key=True) for name in ("stream_id", "block", "item")),
    sa.Column("timestamp", mysql.DATETIME(fsp=6)),
    *(sa.Column(name, sa.String(255)) for name in _NAMES.split()),
    *(sa.Column(name, sa.Text()) for name in _TEXTS.split()),
    *(sa.Column(name, sa.BigInteger()) for name in _NUMBERS.split()),
    sa.Column("durations", mysql.MEDIUMTEXT()),
    mysql_engine="InnoDB",
    mysql_charset="utf8mb4",
    mysql_collate="utf8mb4_bin",
)


def plan(connection: sa.Connection) -> list[str]:
    if connection.dialect.name != "mysql":
        return []
    inspector, statements = sa.inspect(connection), statements_for(connection, [SUMS], {})
    for table, name, columns in _INDEXES:
        indexes = inspector.get_indexes(table) if inspector.has_table(table) else []
        if not any(each["name"] == name for each in indexes):
            statements.append(f"CREATE INDEX {name} ON {table} ({columns})")
    return statements


def upgrade() -> None:
    for statement in plan(op.get_bind()):
        op.get_bind().exec_driver_sql(statement, execution_options={"no_parameters": True})
