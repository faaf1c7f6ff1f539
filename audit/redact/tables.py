"""Secrets that their column gives away: in what a database client prints, in CSV, and in an INSERT."""

from collections.abc import Iterator, Sequence

from audit.redact.detector import MARGIN, QUOTED, Span, compiled, line_before
from audit.redact.names import Names, Secrecy
from audit.redact.values import is_harmless, looks_like_password

_TITLE = r"""[ ]*+["`]?([A-Za-z][\w -]{0,40}+)["`]?[ ]*+"""
_RULE = r"[-+|:= ]{3,}+\r?\n"
_ROW = rf"(?:\r?\n(?>{_RULE})?+{MARGIN}([^\r\n]++))"
_TUPLE = r"""\s*+,?\s*+\(((?>[^()'"]++|'[^'\n]*+'|"[^"\n]*+"|\([^()]*+\))++)\)"""
_SQL_VALUE = r"""(?>[^,('"]++|'[^']*+'|"[^"]*+"|\([^()]*+\))++"""


class Columns:
    anchors: Sequence[str] = ("pass", "secret", "token", "key")

    def __init__(self, names: Names) -> None:
        self._names = names

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        rest = compiled(r"""[\w ,|\t"`-]{0,200}+(\) ?\s{0,20}+(?i:values))?""").match(data, at)
        assert rest
        if rest[1]:
            return self._inserted(data, line_before(data, rest.start(1)).rpartition(b"(")[2], rest.end())
        if not data.startswith((b"\n", b"\r"), rest.end()):
            return (), rest.end()
        header = line_before(data, rest.end())
        separator = max((b",", b"|", b"\t"), key=header.count)
        return self._printed(data, header, separator, rest.end())

    def _secret_columns(self, titles: Sequence[bytes]) -> list[int]:
        names = (compiled(_TITLE).fullmatch(title) for title in titles)
        return [at for at, name in enumerate(names) if name and self._names.secrecy(name[1].decode()) is Secrecy.ALWAYS]

    def _printed(self, data: bytes, header: bytes, separator: bytes, end: int) -> tuple[list[Span], int]:
        titles = header.split(separator)
        columns = self._secret_columns(titles) if len(titles) > 1 else []
        spans: list[Span] = []
        while columns and (row := compiled(_ROW).match(data, end)) and row[1].count(separator) == len(titles) - 1:
            cells = list(_cells(row[1], separator, row.start(1)))
            spans += [cells[at] for at in columns if _is_secret(data[slice(*cells[at])])]
            end = row.end()
        return spans, end

    def _inserted(self, data: bytes, header: bytes, end: int) -> tuple[list[Span], int]:
        columns = self._secret_columns(header.split(b","))
        spans: list[Span] = []
        while columns and (row := compiled(_TUPLE).match(data, end)):
            values = list(compiled(_SQL_VALUE).finditer(data, *row.span(1)))
            strings = (compiled(QUOTED).search(data, *values[at].span()) for at in columns if at < len(values))
            found = (string.span(string.lastindex or 0) for string in strings if string)
            spans += [span for span in found if not is_harmless(data[slice(*span)])]
            end = row.end()
        return spans, end


def _cells(row: bytes, separator: bytes, start: int) -> Iterator[Span]:
    for cell in row.split(separator):
        first = start + len(cell) - len(cell.lstrip(b' "`'))
        yield first, first + len(cell.strip(b' "`'))
        start += len(cell) + 1


def _is_secret(cell: bytes) -> bool:
    """Lines of arguments look like rows too, so a name such as `host2_name` must stay."""
    return (
        looks_like_password(cell) and not is_harmless(cell) and not compiled(r"[a-z]+\d?(?:[_.]\w+)+").fullmatch(cell)
    )
