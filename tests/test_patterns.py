"""Before 3.11.5, so on Debian 12, Python lets `(?:…)*+` keep what a failed round has consumed. `(?>…)*+` is right."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
POSSESSIVE = r"(?:[*+?]|\{[\d,]+\})\+"
PIECE = re.compile(rf"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<opens>\((?:\?>)?)|(?P<closes>[)\0])(?P<repeat>{POSSESSIVE})?")


def texts(node):
    """What an f-string puts in is a NUL."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "\0" for part in node.values)
    elif isinstance(node, ast.Constant):
        yield node.value.decode("latin-1") if isinstance(node.value, bytes) else str(node.value)
    else:
        for child in ast.iter_child_nodes(node):
            yield from texts(child)


def is_affected(pattern):
    opened = []
    for piece in PIECE.finditer(pattern):
        if piece["opens"]:
            opened.append(piece["opens"])
        start = opened.pop() if piece["closes"] == ")" and opened else None
        if piece["repeat"] and start != "(?>":
            return True
    return False


def test_the_check_tells_the_forms_apart():
    patterns = ("(?:a(?>b))*+", "(a){1,2}+", "\0++", "(?>a(?:b))*+", r"[()]++\)++")
    assert list(map(is_affected, patterns)) == [True, True, True, False, False]


@pytest.mark.parametrize("package", ["audit", "storage", "cli"])
def test_a_possessive_group_is_atomic(package):
    sources = (path.read_text() for path in (ROOT / package).rglob("*.py"))
    trees = (ast.parse(source) for source in sources if re.search(POSSESSIVE, source))
    assert [text for tree in trees for text in texts(tree) if is_affected(text)] == []
