"""Files and their changes, for people."""

from typing import Annotated

import typer

from cli.table import styled
from cli.text import printable

PathArgument = Annotated[
    str, typer.Argument(metavar="PATH", help="The file, or HOST:/PATH; it need not exist any more.")
]

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}


def size(bytes: int | None) -> str:
    if bytes is None:
        return ""
    if bytes < 1000:
        return f"{bytes} B"
    return f"{bytes / 1e3:.1f} kB" if bytes < 999_950 else f"{bytes / 1e6:.1f} MB"


def diff_line(line: str) -> str:
    """A carriage return at the end is kept, so that the diff still applies."""
    text = line.removesuffix("\r")
    return styled(printable(text, keep_lines=True), _DIFF_STYLES.get(line[:1], "")) + line[len(text) :]
