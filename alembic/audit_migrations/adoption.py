"""From the tables that a database has to those that a revision wants: created if absent, else added to and widened."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.schema import CreateIndex, CreateTable

_TEXT_CHARS = {"tinytext": 63, "text": 16_383, "mediumtext": 1 << 22, "longtext": 1 << 30, "json": 1 << 30}
_STRINGS = {"char", "varchar", "enum", *_TEXT_CHARS}
_BINARIES = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}
_INTEGER_BYTES = {"tinyint": 1, "smallint": 2, "mediumint": 3, "int": 4, "integer": 4, "bigint": 8}
_KEY_CHARS = 700  # of the 768 that an index can cover

# A line of SHOW CREATE TABLE. What follows the type (default, comment, check) is kept as it is.
_COLUMN = re.compile(
    r"""\ \ `(?P<name>(?:[^`]|``)+)`\ (?P<type>(?P<base>\w+)(?:\((?P<size>(?:'(?:[^']|'')*'|[^)])*)\))?
    (?:\ unsigned)?(?:\ zerofill)?)(?:\ CHARACTER\ SET\ \w+)?(?:\ COLLATE\ \w+)?(?P<rest>.*?),?$""",
    re.VERBOSE,
)
_KEY = re.compile(r"  (?P<kind>(?:UNIQUE )?KEY) `(?P<name>(?:[^`]|``)+)` \((?P<parts>.*)\)")
_COLLATIONS = """SELECT column_name, collation_name FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = :table"""


class CannotAdopt(Exception):
    """Names every obstacle, each with its remedy."""


class OldShape(NamedTuple):
    """What makes a table one of the old scripts'."""

    needs: tuple[str, ...]
    gains: Sequence[sa.Column[Any]]
    unique: tuple[str, ...] = ()  # a unique key that our rows can live with
    exact: tuple[str, ...] = ()  # columns in which letter case counts


def statements_for(connection: sa.Connection, tables: Iterable[sa.Table], shapes: Mapping[str, OldShape]) -> list[str]:
    inspector, statements, obstacles = sa.inspect(connection), [], []
    for table in tables:
        indexes = sorted(table.indexes, key=lambda index: str(index.name))
        if not inspector.has_table(table.name):
            statements.append(_sql(CreateTable(table), connection))
        elif table.name in inspector.get_view_names():
            obstacles.append(f"`{table.name}` is a view; rename it, or use another database")
        else:
            present = {index["name"] for index in inspector.get_indexes(table.name)}
            indexes = [index for index in indexes if index.name not in present]
            if {column["name"] for column in inspector.get_columns(table.name)} != set(table.columns.keys()):
                try:
                    statements += _OldTable(connection, table, shapes.get(table.name)).statements()
                except CannotAdopt as obstacle:
                    obstacles.append(str(obstacle))
        statements += [_sql(CreateIndex(index), connection) for index in indexes]
    if obstacles:
        raise CannotAdopt("; ".join(obstacles))
    return statements


def _sql(element: Any, connection: sa.Connection) -> str:
    return " ".join(str(element.compile(dialect=connection.dialect)).split())


class _OldTable:
    def __init__(self, connection: sa.Connection, wanted: sa.Table, shape: OldShape | None) -> None:
        self._name = wanted.name
        if not shape or connection.dialect.name != "mysql":
            raise CannotAdopt(f"`{self._name}` belongs to another program; rename it, or use another database")
        self._shape = shape
        self._wanted = {column.name: column for column in (*wanted.columns, *shape.gains)}
        self._types = {name: _sql(column.type, connection).lower() for name, column in self._wanted.items()}
        lines = connection.exec_driver_sql(f"SHOW CREATE TABLE {self._name}").one()[1].split("\n")
        self._options = next(line for line in lines if line.startswith(")"))
        self._columns = {column["name"].lower(): column for column in filter(None, map(_COLUMN.match, lines))}
        self._keys = list(filter(None, map(_KEY.match, lines)))
        self._has_text_index = any(line.startswith("  FULLTEXT") and "`file_content`" in line for line in lines)
        found = connection.execute(sa.text(_COLLATIONS), {"table": self._name})
        self._collations = {name.lower(): collation for name, collation in found}

    def statements(self) -> list[str]:
        if obstacles := list(self._obstacles()):
            raise CannotAdopt("; ".join(obstacles))
        # Text that becomes bytes keeps its encoding, so it is made UTF-8 first.
        recodings = [
            f"MODIFY `{name}` longtext CHARACTER SET utf8mb4{_without_default(self._columns[name]['rest'])}"
            for name, type in self._types.items()
            if type == "longblob" and not (self._collations.get(name) or "utf8").startswith("utf8")
        ]
        changes = [*self._key_changes(), *filter(None, map(self._column_change, list(self._wanted)[1:]))]
        if "ENGINE=InnoDB" not in self._options or re.search("ROW_FORMAT=(COMPACT|REDUNDANT|FIXED)", self._options):
            changes.append("ENGINE=InnoDB, ROW_FORMAT=DYNAMIC")  # for transactions and long keys
        return [f"ALTER TABLE {self._name}\n  " + ",\n  ".join(each) for each in (recodings, changes) if each]

    def _obstacles(self) -> Iterator[str]:
        if lacking := [f"`{name}`" for name in self._shape.needs if name not in self._columns]:
            yield f"`{self._name}` has no column {' or '.join(lacking)}; rename the table, or use another database"
            return
        if "AUTO_INCREMENT" not in self._columns["id"]["rest"]:
            yield f"`{self._name}.id` is not AUTO_INCREMENT; make it so"
        for name, column in self._columns.items():
            if name in self._wanted and not self._wider_type(name):
                yield f"`{self._name}.{name}` is {column['type']} and cannot become {self._types[name]}; rename it"
            elif name not in self._wanted and re.match(r" NOT NULL(?! DEFAULT)", column["rest"]):
                yield f"`{self._name}.{name}` needs a value that hook-audit does not have; give it a default"
        if self._has_text_index:
            yield f"`{self._name}.file_content` has a FULLTEXT key and must hold bytes; drop the key"
        for key in self._keys:
            parts = set(re.findall("`([^`]+)`", key["parts"].lower()))
            is_safe = (
                parts & {"id", "stream_id"} or parts - self._wanted.keys() or parts >= {*self._shape.unique} > set()
            )
            if key["kind"] != "KEY" and not is_safe:
                yield f"the unique key `{key['name']}` of `{self._name}` would refuse rows; drop it"

    def _wider_type(self, name: str) -> str | None:
        """The type that holds the old values and ours; None where there is none."""
        old, wanted = self._columns[name], self._types[name]
        base, kept = old["base"], old["type"]
        if wanted.startswith("datetime"):
            return kept if base in ("datetime", "timestamp") else None
        if wanted == "longblob":
            return wanted if base in _BINARIES | _STRINGS - {"json"} else None
        if wanted in _INTEGER_BYTES:
            if base in _INTEGER_BYTES:
                return kept if _INTEGER_BYTES[base] >= _INTEGER_BYTES[wanted] else wanted
            scale = (old["size"] or "").partition(",")[2]
            return {"float": "double", "double": "double", "decimal": f"decimal(65,{scale})"}.get(base)
        if base not in _STRINGS:
            return None
        chars = int(old["size"]) if base.endswith("char") else _TEXT_CHARS.get(base, 0)
        return kept if chars >= (_TEXT_CHARS.get(wanted) or int(re.sub(r"\D", "", wanted))) else wanted

    def _column_change(self, name: str) -> str | None:
        if not (old := self._columns.get(name)):
            is_text = self._types[name].partition("(")[0] in _STRINGS
            return f"ADD `{name}` {self._types[name]}{' COLLATE utf8mb4_bin' * is_text} NULL"
        if old["rest"].startswith(" GENERATED"):
            return None
        type, rest, collation = str(self._wider_type(name)), old["rest"], self._collations[name]
        if type == "longblob":
            collation = None
        elif collation and (name in self._shape.exact or not collation.startswith("utf8mb4")):
            collation = "utf8mb4_bin" if name in self._shape.exact else "utf8mb4_general_ci"
        if self._wanted[name].nullable:
            rest = re.sub("^ NOT NULL", " NULL", rest)
        if (type, rest, collation) == (old["type"], old["rest"], self._collations[name]):
            return None
        if type != old["type"] and type.endswith(("text", "blob")):
            rest = _without_default(rest)
        return f"MODIFY `{name}` {type}{f' COLLATE {collation}' if collation else ''}{rest}"

    def _key_changes(self) -> Iterator[str]:
        """A key covers only the start of a column that becomes TEXT."""
        long = [name for name in self._columns if name in self._wanted and self._wider_type(name) == "text"]
        for key in self._keys:
            parts = key["parts"]
            for name in long:
                parts = re.sub(
                    rf"(?i)`{name}`(?!\()", f"`{name}`({_KEY_CHARS if key['kind'] != 'KEY' else 255})", parts
                )
            if parts != key["parts"]:
                yield f"DROP KEY `{key['name']}`, ADD {key['kind']} `{key['name']}` ({parts})"


def _without_default(rest: str) -> str:
    """MySQL allows TEXT and BLOB no plain default, so what had one may be NULL instead."""
    return re.sub(r"^( NOT NULL| NULL)? DEFAULT '(?:[^']|'')*'", " NULL", rest)
