"""A MySQL table as it stands. SQLAlchemy's reflection drops clauses that a MODIFY must repeat, so its DDL is read."""

import re
from typing import NamedTuple

import sqlalchemy as sa

_COLUMN = re.compile(
    r"""^\ \ `(?P<name>(?:[^`]|``)+)`\ (?P<type>(?P<base>\w+)(?:\((?P<size>(?:'(?:[^']|'')*'|[^)])*)\))?
    (?:\ unsigned)?(?:\ zerofill)?)(?:\ CHARACTER\ SET\ \w+)?(?:\ COLLATE\ \w+)?(?P<rest>.*?),?$""",
    re.VERBOSE | re.MULTILINE,
)
_KEY = re.compile(r"^  (?:(UNIQUE|PRIMARY|FULLTEXT) )?KEY (?:`((?:[^`]|``)+)` )?\((.*)\)", re.MULTILINE)
_COLLATIONS = """SELECT LOWER(column_name), collation_name FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = :table"""
_FOREIGN_KEYS = """SELECT LOWER(IF(table_name = :table, column_name, referenced_column_name)), constraint_name
    FROM information_schema.key_column_usage WHERE table_schema = DATABASE()
    AND referenced_table_name IS NOT NULL AND :table IN (table_name, referenced_table_name)"""


class Column(NamedTuple):
    type: str  # such as `int(10) unsigned`
    base: str  # `int`
    size: str  # `10`
    rest: str  # NOT NULL, default, comment and check
    collation: str | None


class Key(NamedTuple):
    kind: str  # empty for a plain one
    name: str
    parts: str

    @property
    def columns(self) -> list[str]:
        return re.findall("`([^`]+)`", self.parts.lower())

    @property
    def is_unique(self) -> bool:
        return self.kind in ("UNIQUE", "PRIMARY")

    def replaced_by(self, parts: str) -> str:
        new = "PRIMARY KEY" if self.kind == "PRIMARY" else f"{self.kind} KEY `{self.name}`".lstrip()
        return f"DROP KEY `{self.name}`, ADD {new} ({parts})"


class Definition:
    """Columns go by their names in lower case."""

    def __init__(self, connection: sa.Connection, table: str) -> None:
        def pairs(sql: str) -> dict[str, str]:
            return dict(connection.execute(sa.text(sql), {"table": table}).tuples().all())

        ddl, collations = pairs(f"SHOW CREATE TABLE {table}").popitem()[1], pairs(_COLLATIONS)
        self.columns = {
            name.lower(): Column._make((*described, collations.get(name.lower())))
            for name, *described in _COLUMN.findall(ddl)
        }
        self.keys = [Key(kind, name or kind, parts) for kind, name, parts in _KEY.findall(ddl)]
        self.foreign_keys = pairs(_FOREIGN_KEYS)  # by column, in either direction
        self.checks: list[str] = re.findall(r" CHECK \((.*)\)", ddl)
        self.options = ddl.partition("\n)")[2]
