"""The literal internal links, form actions and redirects of a file."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from tree_sitter import Node

from audit.code.php.tree import CALLS, Tree, arguments, callee, partly_literal, parts, text_of

_COMPUTED = b"\0"
_BLANKED = bytes(byte if byte in b" \t\n" else _COMPUTED[0] for byte in range(256))
_PRINTED_PARTS = frozenset(
    "echo_statement print_intrinsic sequence_expression binary_expression parenthesized_expression "
    "string encapsed_string heredoc heredoc_body nowdoc nowdoc_body".split()
)
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|\{\{--.*?(?:--\}\}|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    r"""|<(?:a|area|link|form|button|input)(?P<attributes>\s(?>[^<>"']++|"[^"]*+"|'[^']*+')*+)""",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""([^\s="']++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S++))?""")
_TARGETS = ("href", "action", "formaction")
_REDIRECTS = ("redirect", "redirectto", "withredirect", "redirectresponse")
_LOCATION = "location:"


class Link(NamedTuple):
    path: str
    line: int


def links_in(tree: Tree) -> Iterator[Link]:
    for target, line in (*_in_markup(tree), *_redirects(tree)):
        path = re.split("[?#]", target.strip(), maxsplit=1)[0]
        if path.startswith("/") and not path.startswith("//") and not re.search(r"[\0{$<]|%[sd]\b", path):
            yield Link(unquote(path), line)


def _in_markup(tree: Tree) -> Iterator[tuple[str, int]]:
    page, line, position = _page(tree), 1, 0
    for tag in _MARKUP.finditer(page):
        for attribute in _ATTRIBUTE.finditer(page, *tag.span("attributes")) if tag["attributes"] else ():
            if attribute[1].lower() in _TARGETS and attribute[2]:
                line, position = line + page.count("\n", position, attribute.start()), attribute.start()
                yield html.unescape(attribute[2].strip("\"'")), line


def _page(tree: Tree) -> str:
    """What the file prints literally, on its own lines, with all else blanked out."""
    page = bytearray(tree.data.translate(_BLANKED))
    waiting = tree.nodes("text", "echo_statement", "print_intrinsic")
    while waiting:
        node = waiting.pop()
        if node.type in _PRINTED_PARTS:
            waiting += parts(node)
        elif node.type in ("text", "string_content", "nowdoc_string"):
            page[node.start_byte : node.end_byte] = tree.data[node.start_byte : node.end_byte]
        elif node.type == "escape_sequence" and text_of(node) in ('\\"', "\\'"):
            page[node.start_byte : node.end_byte] = f" {text_of(node)[1]}".encode()
    return page.decode(errors="replace")


def _redirects(tree: Tree) -> Iterator[tuple[str, int]]:
    for call in tree.nodes(*CALLS, "object_creation_expression"):
        if target := _redirected_to(call):
            yield target, tree.line(call)


def _redirected_to(call: Node) -> str | None:
    name = callee(call) if call.type in CALLS else text_of(next(iter(parts(call)), None)).lower().rpartition("\\")[2]
    if name == "to":
        owner = call.child_by_field_name("scope") or call.child_by_field_name("object")
        name = "redirect" if owner and text_of(owner).lower().endswith(("redirect", "redirect()")) else name
    if name not in _REDIRECTS and not name.endswith("header"):
        return None
    first, second, *_ = *(partly_literal(node, _COMPUTED.decode()) for node in arguments(call)), "", ""
    if name in _REDIRECTS:
        # Of `redirect($response, '/to')` and `redirect('/from', '/to')`, the second.
        return second if second.strip(_COMPUTED.decode()) else first
    header = f"{first}:{second}" if first.lower() == "location" else first
    return header[len(_LOCATION) :] if header.lower().startswith(_LOCATION) else None
