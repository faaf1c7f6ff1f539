"""The two tables that hold the truth, and the position of what is derived from them."""

import sqlalchemy as sa
from alembic import op

revision = "j001"
down_revision = None

# Without the check on INSERT, a REPLACE would delete a row and fire neither of the other two.
REFUSALS = {
    "events_are_not_updated": "BEFORE UPDATE ON events",
    "events_are_not_deleted": "BEFORE DELETE ON events",
    "events_are_only_appended": """BEFORE INSERT ON events
        WHEN NEW.seq IS NOT (SELECT COALESCE(MAX(seq), 0) + 1 FROM events)
          OR EXISTS (SELECT 1 FROM events WHERE event_id = NEW.event_id)""",
    "contents_are_not_updated": "BEFORE UPDATE ON contents",
}


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("event_id", sa.Text, nullable=False, unique=True),
        sa.Column("format", sa.Integer, nullable=False),
        sa.Column("time_us", sa.Integer, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("facts", sa.Text, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
    )
    op.create_table(
        "contents",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("salt", sa.LargeBinary, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("codec", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "fold",
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("relations", sa.Text, nullable=False),
    )
    op.execute("INSERT INTO fold VALUES ('', 0, '[]')")
    for name, condition in REFUSALS.items():
        op.execute(f"CREATE TRIGGER {name} {condition} BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END")
