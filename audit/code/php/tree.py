"""A PHP file's syntax tree, and the ways to read its nodes."""

import re
from bisect import bisect_left
from functools import cache, cached_property, lru_cache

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
_PLAIN_PARTS = {"string_content", "escape_sequence"}


class Tree:
    def __init__(self, text: str) -> None:
        self.data = text.removeprefix("\ufeff").encode(errors="replace")
        self.root = Parser(_PHP).parse(self.data).root_node

    def nodes(self, *types: str) -> list[Node]:
        """All of these types, in the order of the text."""
        if any(node.child_count > _MAX_DEBRIS for node in self.errors):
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


parse = lru_cache(maxsize=4)(Tree)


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
