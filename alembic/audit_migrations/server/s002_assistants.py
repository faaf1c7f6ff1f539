"""Rows name their assistant. Those that are there came from Claude Code."""

import sqlalchemy as sa
from alembic import op

revision = "s002"
down_revision = "s001"


def plan(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)

    def has_column(table: str) -> bool:
        return inspector.has_table(table) and any(each["name"] == "assistant" for each in inspector.get_columns(table))

    lacking = [table for table in ("protokoll", "token_usage") if not has_column(table)]
    return [f"ALTER TABLE {table} ADD assistant VARCHAR(32) NOT NULL DEFAULT 'claude'" for table in lacking]


def upgrade() -> None:
    for statement in plan(op.get_bind()):
        op.get_bind().exec_driver_sql(statement, execution_options={"no_parameters": True})
