"""The names under which an enrolled machine reaches the tables: it has no right on the tables themselves."""

import re
from functools import lru_cache

from storage.server.shipped import SHIPPED

# Each table, with the column that names the stream which a row belongs to.
OWNED = {
    "audit_streams": "id",
    "audit_events": "stream_id",
    "audit_contents": "root_id",
    "audit_refusals": "stream_id",
    "audit_prunings": "stream_id",
    "audit_reviews": "stream_id",
    "audit_sums": "stream_id",
    **{table.name: "stream_id" for table in SHIPPED},
}

_TEXT_OR_TABLE = re.compile(rf"'[^']*'|(?P<insert>\bINSERT INTO )?\b(?P<table>{'|'.join(OWNED)})\b")


def to_read(table: str) -> str:
    return f"audit_own_{table.removeprefix('audit_')}"


def to_insert(table: str) -> str:
    return f"audit_add_{table.removeprefix('audit_')}"


@lru_cache(maxsize=256)
def through_views(sql: str) -> str:
    def view(found: re.Match[str]) -> str:
        if not found["table"]:
            return found[0]
        return found["insert"] + to_insert(found["table"]) if found["insert"] else to_read(found["table"])

    return _TEXT_OR_TABLE.sub(view, sql)
