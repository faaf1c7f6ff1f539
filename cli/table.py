"""Tables for people.

Cells are measured and coloured by Rich, but laid out here: `rich.table` takes as long over fifty rows
as the whole of `audit log` may.
"""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap

from cli.columns import Column, plain
from cli.text import printable, width_of
from storage.reader import Row

_GAP, _NARROWEST = "  ", 12
_Cell = tuple[str, str]  # a text and its style


def print_table(rows: Sequence[Row], columns: Sequence[Column] = (), *, header: bool = True) -> None:
    if rows:
        sys.stdout.writelines(f"{line}\n" for line in table_lines(rows, columns or _all_fields(rows), header=header))


def table_lines(rows: Sequence[Row], columns: Sequence[Column], *, header: bool = True) -> Iterator[str]:
    cells = [[(printable(plain(column.text(row))), column.style(row)) for column in columns] for row in rows]
    if header:
        cells.insert(0, [(printable(column.title), "bold") for column in columns])
    widths = _fitted([max(width_of(text) for text, _ in column) for column in zip(*cells, strict=True)], columns)
    may_wrap = any(column.overflow == "wrap" for column in columns)
    lines = (line for row in cells for line in _wrapped(row, widths, columns)) if may_wrap else cells
    for line in lines:
        yield _GAP.join(map(_cell, line, widths, columns)).rstrip()


def styled(text: str, style: str) -> str:
    if not style or not text or not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    from rich.style import Style

    return Style.parse(style).render(text)


def _all_fields(rows: Sequence[Row]) -> list[Column]:
    def column(name: str) -> Column:
        is_number = all(isinstance(row[name], int | float | None) for row in rows)
        return Column(name, lambda row: row[name], is_number, overflow="keep" if is_number else "wrap")

    return [column(name) for name in rows[0]]


def _fitted(widths: list[int], columns: Sequence[Column]) -> list[int]:
    """The widest columns that may give way do so first. A pipe has no width, unless COLUMNS gives it one."""
    room = shutil.get_terminal_size((sys.maxsize, 0)).columns - len(_GAP) * (len(columns) - 1)
    flexible = sorted((at for at, column in enumerate(columns) if column.overflow != "keep"), key=widths.__getitem__)
    room -= sum(width for at, width in enumerate(widths) if at not in flexible)
    for done, at in enumerate(flexible):
        widths[at] = min(widths[at], max(_NARROWEST, room // (len(flexible) - done)))
        room -= widths[at]
    return widths


def _wrapped(row: list[_Cell], widths: list[int], columns: Sequence[Column]) -> Iterator[list[_Cell]]:
    parts = [
        wrap(text, width, break_on_hyphens=False) if column.overflow == "wrap" and width else [text]
        for (text, _), width, column in zip(row, widths, columns, strict=True)
    ]
    for texts in zip_longest(*parts, fillvalue=""):
        yield [(text, style) for text, (_, style) in zip(texts, row, strict=True)]


def _cell(cell: _Cell, width: int, column: Column) -> str:
    text, style = cell
    if column.overflow == "cut" and width_of(text) > width:
        text, padding = _cut(text, width - 1) + "…", ""
    else:
        padding = " " * (width - width_of(text))
    shown = styled(text, style) if style else text
    return padding + shown if column.is_number else shown + padding


def _cut(text: str, width: int) -> str:
    if text.isascii():
        return text[:width]
    from rich.cells import set_cell_size

    return set_cell_size(text, width)
