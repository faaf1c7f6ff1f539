"""A PHP file's syntax tree, and the ways to read its nodes."""

import re
from bisect import bisect_left
from collections import deque
from functools import cache, cached_property, lru_cache

import tree_sitter
import tree_sitter_php
from tree_sitter import Language, Node, Parser, Query, QueryCursor

NAMES = frozenset({"name", "qualified_name", "relative_name"})
DECLARATIONS = ("class_declaration", "interface_declaration", "trait_declaration", "enum_declaration")
CALLS = (
    "function_call_expression",
    "member_call_expression",
    "nullsafe_member_call_expression",
    "scoped_call_expression",
)

_PHP = Language(tree_sitter_php.language_php())
_MAX_DEBRIS = 2000  # a query takes quadratic time over the loose tokens of one error
_MAX_DEPTH = 10_000  # and over a tree that is deeper than 65,535
_PLAIN_PARTS = {"string_content", "escape_sequence"}


class Tree:
    def __init__(self, text: str, similar: "Tree | None" = None) -> None:
        """What `similar` has in common with the text is not parsed again."""
        self.data = text.removeprefix("\ufeff").encode(errors="replace")
        reusable = similar._edited_to(self.data) if similar else None
        parsed = Parser(_PHP).parse(self.data, reusable) if reusable else None
        if not parsed or parsed.root_node.has_error:  # an error's extent depends on what was reused
            parsed = Parser(_PHP).parse(self.data)
        self._parsed, self.root = parsed, parsed.root_node

    def nodes(self, *types: str) -> list[Node]:
        """All of these types, in the order of the text."""
        if self._is_too_deep or any(node.child_count > _MAX_DEBRIS for node in self.errors):
            return []
        found = QueryCursor(_query(types)).captures(self.root).get("node", [])
        return sorted(found, key=lambda node: node.start_byte)

    @cached_property
    def errors(self) -> list[Node]:
        """What the parser could not place or had to make up, in the order of the text."""
        found, waiting = [], [self.root]
        while waiting:
            if (node := waiting.pop()).has_error:
                waiting += reversed(node.children)
            if node.is_error or node.is_missing:
                found.append(node)
        return found

    def line(self, node: Node) -> int:
        return bisect_left(self._line_ends, node.start_byte) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer(b"\n", self.data)]

    @cached_property
    def _is_too_deep(self) -> bool:
        level = [self.root]
        for levels_left in range(_MAX_DEPTH, 0, -1):
            if not (
                level := [child for node in level if node.descendant_count > levels_left for child in node.children]
            ):
                return False
        return True

    def _edited_to(self, data: bytes) -> tree_sitter.Tree | None:
        """None where so little is shared that a fresh parse is faster."""
        start = _shared_bytes(self.data, data)
        tail = _shared_bytes(self.data[start:][::-1], data[start:][::-1])
        if start + tail < len(data) / 2:
            return None
        old_end, new_end = len(self.data) - tail, len(data) - tail
        edited = self._parsed.copy()
        edited.edit(start, old_end, new_end, _point(data, start), _point(self.data, old_end), _point(data, new_end))
        return edited


_latest: deque[Tree] = deque(maxlen=1)


@lru_cache(maxsize=4)
def parse(text: str) -> Tree:
    """The texts after and before an edit come one behind the other."""
    _latest.append(Tree(text, *_latest))
    return _latest[0]


def _shared_bytes(first: bytes, second: bytes) -> int:
    """How many they have in common at their start."""
    return bisect_left(range(min(len(first), len(second))), True, key=lambda at: first[: at + 1] != second[: at + 1])


def _point(data: bytes, at: int) -> tuple[int, int]:
    return data.count(b"\n", 0, at), at - data.rfind(b"\n", 0, at) - 1


@cache
def _query(types: tuple[str, ...]) -> Query:
    return Query(_PHP, " ".join(f"({each}) @node" for each in types))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte


def callee(call: Node) -> str:
    """The function or method, in lower case."""
    name = call.child_by_field_name("function") or call.child_by_field_name("name")
    return text_of(name).lstrip("\\").lower() if name and name.type in NAMES else ""


def arguments(call: Node) -> list[Node]:
    given = next((child for child in call.children if child.type == "arguments"), None)
    return [parts(argument)[-1] for argument in parts(given) if parts(argument)]


def items(node: Node) -> list[list[Node]]:
    """Each item of an array, as its key (if it has one) and its value."""
    return [parts(item) for item in parts(node) if parts(item)] if node.type == "array_creation_expression" else []


def literal(node: Node | None) -> str | None:
    """The value of a string without variables."""
    if not node or node.type not in ("string", "encapsed_string"):
        return None
    pieces = node.named_children
    if any(piece.type not in _PLAIN_PARTS for piece in pieces):
        return None
    return re.sub(r"""\\([\\'"$])""", r"\1", "".join(map(text_of, pieces)))


def partly_literal(node: Node, unknown: str) -> str:
    """The value of a string or a concatenation, with `unknown` for each part that is computed."""
    pieces, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if (text := literal(node)) is not None:
            pieces.append(text)
        elif node.type == "encapsed_string" or field(node, "operator") == ".":
            waiting += reversed(parts(node))
        else:
            pieces.append(text_of(node) if node.type == "string_content" else unknown)
    return "".join(pieces)
