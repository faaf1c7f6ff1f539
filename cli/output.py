"""Rows in the four formats. Data goes to stdout; messages and progress go to stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from cli.columns import Column, as_json, plain
from cli.text import printable
from storage.reader import Row

Format = Literal["table", "json", "jsonl", "csv"]

_FORMULA_STARTS = ("=", "+", "-", "@")


def say(message: str) -> None:
    print(printable(message, keep_lines=True), file=sys.stderr)


def warn(message: str) -> None:
    say(f"audit: {message}")


def emit(rows: Iterable[Row], format: Format, columns: Sequence[Column] = (), names: Sequence[str] = ()) -> None:
    """Without `columns`, the table shows every field. `names` gives a CSV without rows its header."""
    if format == "table":
        from cli.table import print_table  # with Rich

        print_table(list(rows), columns)
    elif format == "csv":
        _write_csv(rows, names)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(_json_lines(rows) if format == "jsonl" else _json_array(rows))


def emit_json(value: Any) -> None:
    sys.stdout.buffer.write(as_json(value) + b"\n")


def _json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    return (as_json(row) + b"\n" for row in rows)


def _json_array(rows: Iterable[Row]) -> Iterator[bytes]:
    separator = b"[\n"
    for row in rows:
        yield separator + as_json(row)
        separator = b",\n"
    yield b"[]\n" if separator == b"[\n" else b"\n]\n"


def _write_csv(rows: Iterable[Row], names: Sequence[str]) -> None:
    import csv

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
