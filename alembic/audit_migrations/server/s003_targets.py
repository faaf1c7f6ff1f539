"""Calls name the hosts and guests that they reach. For those that are there, it is not recorded."""

import sqlalchemy as sa
from alembic import op

revision = "s003"
down_revision = "s002"


def plan(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)
    columns = inspector.get_columns("protokoll") if inspector.has_table("protokoll") else []
    return [] if any(each["name"] == "targets" for each in columns) else ["ALTER TABLE protokoll ADD targets TEXT"]


def upgrade() -> None:
    for statement in plan(op.get_bind()):
        op.get_bind().exec_driver_sql(statement, execution_options={"no_parameters": True})
