"""Rows in the four formats. Data goes to stdout; messages and progress go to stderr."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from cli.text import printable
from storage.reader import Row

Format = Literal["table", "json", "jsonl", "csv"]

_FORMULA_STARTS = ("=", "+", "-", "@")


class Column(NamedTuple):
    """A column of a table for people. The other formats carry the rows as they are."""

    title: str
    text: Callable[[Row], object]
    is_number: bool = False
    style: Callable[[Row], str] = lambda _: ""
    overflow: Literal["keep", "cut", "wrap"] = "keep"  # what gives way where the terminal is too narrow


def say(message: str) -> None:
    print(printable(message, keep_lines=True), file=sys.stderr)


def emit(rows: Iterable[Row], format: Format, columns: Sequence[Column] = (), names: Sequence[str] = ()) -> None:
    """Without `columns`, the table shows every field. `names` gives a CSV without rows its header."""
    if format == "table":
        from cli.table import print_table

        print_table(list(rows), columns)
    elif format == "csv":
        _write_csv(rows, names)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_json_lines(rows) if format == "jsonl" else _json_array(rows))


def emit_json(value: Any) -> None:
    sys.stdout.buffer.write(_json(value) + b"\n")


def plain(value: object) -> str:
    if isinstance(value, dict | list):
        return _json(value).decode()
    return "" if value is None else _text(value) if isinstance(value, bytes) else str(value)


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _json(value: Any) -> bytes:
    """JSON escapes the C0 controls itself; the C1 controls, which terminals obey too, need help."""
    if isinstance(value, dict):
        value = {name: _text(item) if isinstance(item, bytes) else item for name, item in value.items()}
    data = msgspec.json.encode(value)
    if b"\xc2" in data:
        for code in range(0x80, 0xA0):
            data = data.replace(chr(code).encode(), b"\\u%04x" % code)
    return data


def _json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    return (_json(row) + b"\n" for row in rows)


def _json_array(rows: Iterable[Row]) -> Iterator[bytes]:
    separator = b"[\n"
    for row in rows:
        yield separator + _json(row)
        separator = b",\n"
    yield b"[]\n" if separator == b"[\n" else b"\n]\n"


def _write_csv(rows: Iterable[Row], names: Sequence[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if names:
        writer.writerow(map(_cell, names))
    for row in rows:
        if not names:
            names = list(row)
            writer.writerow(map(_cell, names))
        writer.writerow(_cell(row.get(name)) for name in names)


def _cell(value: object) -> str:
    text = printable(plain(value), keep_lines=True)
    is_formula = not isinstance(value, int | float) and text.lstrip().startswith(_FORMULA_STARTS)
    return f"'{text}" if is_formula else text
