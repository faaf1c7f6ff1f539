"""From the tables that a database has to those that a revision wants: created if absent, else added to and widened."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.schema import CreateIndex, CreateTable

from audit_migrations.definition import Definition, Key

_TEXT_CHARS = {"tinytext": 63, "text": 16_383, "mediumtext": 1 << 22, "longtext": 1 << 30, "json": 1 << 30}
_LONG_CHARS = _TEXT_CHARS | {"longblob": 1 << 30}
_STRINGS = {"char", "varchar", "enum", *_TEXT_CHARS}
_BINARIES = {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob"}
_INTEGER_BYTES = {"tinyint": 1, "smallint": 2, "mediumint": 3, "int": 4, "integer": 4, "bigint": 8}
_KEY_CHARS = 700  # of the 768 that an index can cover
_KEY_PART = re.compile(r"(?<![^,])`([^`]+)`(?:\((\d+)\))?")  # a column, perhaps with the length of its prefix


class CannotAdopt(Exception):
    """Names every obstacle, each with its remedy."""


class OldShape(NamedTuple):
    """What makes a table one of the old scripts'."""

    needs: tuple[str, ...]
    gains: Sequence[sa.Column[Any]]
    unique: tuple[str, ...] = ()  # a unique key that our rows can live with
    exact: tuple[str, ...] = ()  # columns in which letter case counts


def statements_for(connection: sa.Connection, tables: Iterable[sa.Table], shapes: Mapping[str, OldShape]) -> list[str]:
    """Old tables come first: should the server reject a change of theirs, nothing new lies about."""
    inspector, alterations, statements, obstacles = sa.inspect(connection), [], [], []
    for table in tables:
        indexes = sorted(table.indexes, key=lambda index: str(index.name))
        if not inspector.has_table(table.name):
            statements.append(_sql(CreateTable(table), connection))
        elif table.name in inspector.get_view_names():
            obstacles.append(f"`{table.name}` is a view; rename it, or use another database")
        else:
            present = {index["name"] for index in inspector.get_indexes(table.name)}
            indexes = [index for index in indexes if index.name not in present]
            # A later revision may have added columns, where the planned statements were run by hand.
            if set(table.columns.keys()) - {column["name"] for column in inspector.get_columns(table.name)}:
                try:
                    alterations += _OldTable(connection, table, shapes.get(table.name)).statements()
                except CannotAdopt as obstacle:
                    obstacles.append(str(obstacle))
        statements += [_sql(CreateIndex(index), connection) for index in indexes]
    if obstacles:
        raise CannotAdopt("; ".join(obstacles))
    return alterations + statements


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
        self._old = Definition(connection, self._name)

    def statements(self) -> list[str]:
        if obstacles := list(self._obstacles()):
            raise CannotAdopt("; ".join(obstacles))
        # Text that becomes bytes keeps its encoding, so it is made UTF-8 first.
        recodings = [
            f"MODIFY `{name}` longtext CHARACTER SET utf8mb4{_without_default(column.rest)}"
            for name, column in self._old.columns.items()
            if self._types.get(name) == "longblob" and not (column.collation or "utf8").startswith("utf8")
        ]
        columns = {name: change for name in self._wanted if name != "id" and (change := self._column_change(name))}
        keys = (key for key in self._old.keys if key.kind != "FULLTEXT" and columns.keys() & key.columns)
        changes = [*filter(None, map(self._key_change, keys)), *columns.values()]
        if re.search("ENGINE=(?!InnoDB)|ROW_FORMAT=(COMPACT|REDUNDANT|FIXED)", self._old.options):
            changes.append("ENGINE=InnoDB, ROW_FORMAT=DYNAMIC")  # for transactions and long keys
        return [f"ALTER TABLE {self._name}\n  " + ",\n  ".join(each) for each in (recodings, changes) if each]

    def _obstacles(self) -> Iterator[str]:
        if lacking := [f"`{name}`" for name in self._shape.needs if name not in self._old.columns]:
            yield f"`{self._name}` has no column {' or '.join(lacking)}; rename the table, or use another database"
            return
        for name in self._old.columns:
            if problem := self._column_problem(name):
                yield f"`{self._name}.{name}` {problem}"
        for key in self._old.keys:
            if key.kind == "FULLTEXT" and "longblob" in map(self._types.get, key.columns):
                yield f"the FULLTEXT key `{key.name}` of `{self._name}` cannot cover bytes; drop it"
            elif key.is_unique and not self._admits_our_rows(set(key.columns)):
                yield f"the unique key `{key.name}` of `{self._name}` would refuse rows; drop it"

    def _column_problem(self, name: str) -> str | None:
        old = self._old.columns[name]
        if name == "id":
            return None if "AUTO_INCREMENT" in old.rest else "is not AUTO_INCREMENT; make it so"
        if name not in self._wanted:
            is_required = re.match(r" NOT NULL(?! DEFAULT)", old.rest)
            return "needs a value that hook-audit does not have; give it a default" if is_required else None
        if not self._wider_type(name):
            return f"is {old.type} and cannot become {self._types[name]}; rename it"
        if name in self._old.foreign_keys:
            return f"is bound by the foreign key `{self._old.foreign_keys[name]}`; drop the key"
        if name == "status" and any("`status`" in check.lower() for check in self._old.checks):
            return "has a CHECK that would refuse the new statuses; drop the check"
        return None

    def _admits_our_rows(self, unique: set[str]) -> bool:
        is_partly_foreign, is_known = unique - self._wanted.keys(), unique >= {*self._shape.unique} > set()
        return bool(unique & {"id", "stream_id"} or is_partly_foreign or is_known)

    def _wider_type(self, name: str) -> str | None:
        """The type that holds the old values and ours; None where there is none."""
        old, wanted = self._old.columns[name], self._types[name]
        if wanted.startswith("datetime"):
            return old.type if old.base in ("datetime", "timestamp") else None
        if wanted == "longblob":
            return wanted if old.base in _BINARIES | _STRINGS - {"json"} else None
        if wanted in _INTEGER_BYTES:
            if old.base in _INTEGER_BYTES:
                return old.type if _INTEGER_BYTES[old.base] >= _INTEGER_BYTES[wanted] else wanted
            scale = old.size.partition(",")[2]
            return {"float": "double", "double": "double", "decimal": f"decimal(65,{scale})"}.get(old.base)
        if old.base not in _STRINGS:
            return None
        return old.type if _capacity(old.type) >= _capacity(wanted) else wanted

    def _column_change(self, name: str) -> str | None:
        if not (old := self._old.columns.get(name)):
            is_text = self._types[name].partition("(")[0] in _STRINGS
            return f"ADD `{name}` {self._types[name]}{' COLLATE utf8mb4_bin' * is_text} NULL"
        if old.rest.startswith(" GENERATED"):
            return None
        type, rest, collation = str(self._wider_type(name)), old.rest, old.collation
        if type == "longblob":
            collation = None
        elif collation and (name in self._shape.exact or not collation.startswith("utf8mb4")):
            collation = "utf8mb4_bin" if name in self._shape.exact else "utf8mb4_general_ci"
        if self._wanted[name].nullable:
            rest = re.sub("^ NOT NULL", " NULL", rest)
        if (type, rest, collation) == (old.type, old.rest, old.collation):
            return None
        if type != old.type and type.endswith(("text", "blob")):
            rest = _without_default(rest)
        return f"MODIFY `{name}` {type}{f' COLLATE {collation}' if collation else ''}{rest}"

    def _key_change(self, key: Key) -> str | None:
        """Its texts share the room of a key. A unique one takes all it can, so that it tells our paths apart."""
        texts = [name for name in key.columns if self._old.columns[name].base in _STRINGS | _BINARIES]

        def fitted(part: re.Match[str]) -> str:
            name, prefix = part[1].lower(), part[2]
            if name not in texts or name not in self._wanted:
                return part[0]
            whole = _capacity(str(self._wider_type(name)))
            covered = min(int(prefix) if prefix and not key.is_unique else whole, _KEY_CHARS // len(texts))
            return f"`{part[1]}`" + f"({covered})" * (covered < whole)

        parts = _KEY_PART.sub(fitted, key.parts)
        return key.replaced_by(parts) if parts != key.parts else None


def _capacity(type: str) -> int:
    """In characters. An ENUM holds none of ours."""
    base, _, size = type.removesuffix(")").partition("(")
    return int(size) if base.endswith("char") else _LONG_CHARS.get(base, 0)


def _without_default(rest: str) -> str:
    """MySQL allows TEXT and BLOB no plain default, so what had one may be NULL instead."""
    return re.sub(r"^( NOT NULL| NULL)? DEFAULT '(?:[^']|'')*'", " NULL", rest)
