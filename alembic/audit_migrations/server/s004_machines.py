"""Enrolled machines, the journals that each owns, and the administrator's prunings and decisions."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from audit_migrations.adoption import statements_for

revision = "s004"
down_revision = "s003"

_TIME = sa.Text().with_variant(mysql.DATETIME(fsp=6), "mysql")
_OPTIONS: dict[str, Any] = {"mysql_engine": "InnoDB", "mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_bin"}
# The row that machines write in turn while they give out version numbers.
_NUMBERING = """INSERT INTO audit_settings SELECT 'numbering', '' FROM (SELECT 1) AS one
    WHERE NOT EXISTS (SELECT 1 FROM audit_settings WHERE name = 'numbering')"""

TABLES = sa.MetaData()

sa.Table(
    "audit_machines",
    TABLES,
    sa.Column("name", sa.String(32), primary_key=True),
    sa.Column("enrolled_at", _TIME, nullable=False),
    sa.Column("revoked_at", _TIME),
    **_OPTIONS,
)
sa.Table(
    "audit_prunings",
    TABLES,
    sa.Column("stream_id", sa.BigInteger(), primary_key=True, autoincrement=False),
    sa.Column("done_us", sa.BigInteger(), primary_key=True, autoincrement=False),
    sa.Column("until_seq", sa.BigInteger(), nullable=False),
    sa.Column("before_us", sa.BigInteger(), nullable=False),
    sa.Column("host", sa.String(255), nullable=False),
    sa.Column("user", sa.String(255), nullable=False),
    **_OPTIONS,
)
sa.Table(
    "audit_reviews",
    TABLES,
    sa.Column("stream_id", sa.BigInteger(), primary_key=True, autoincrement=False),
    sa.Column("decision", sa.String(16), primary_key=True),
    sa.Column("seq", sa.BigInteger(), primary_key=True, autoincrement=False),
    sa.Column("done_us", sa.BigInteger(), nullable=False),
    sa.Column("host", sa.String(255), nullable=False),
    sa.Column("user", sa.String(255), nullable=False),
    **_OPTIONS,
)


def plan(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)
    prefix = "(16)" if connection.dialect.name == "mysql" else ""
    additions = {
        ("audit_streams", "machine"): "ALTER TABLE audit_streams ADD machine VARCHAR(32)",
        ("audit_streams", "audit_streams_machine"): "CREATE INDEX audit_streams_machine ON audit_streams (machine)",
        ("audit_events", "audit_events_type"): f"CREATE INDEX audit_events_type ON audit_events (type{prefix})",
    }

    def has(table: str, part: str) -> bool:
        parts = [*inspector.get_columns(table), *inspector.get_indexes(table)] if inspector.has_table(table) else []
        return any(each["name"] == part for each in parts)

    return [
        *statements_for(connection, TABLES.tables.values(), {}),
        *(statement for (table, part), statement in additions.items() if not has(table, part)),
        _NUMBERING,
    ]


def upgrade() -> None:
    for statement in plan(op.get_bind()):
        op.get_bind().exec_driver_sql(statement, execution_options={"no_parameters": True})
