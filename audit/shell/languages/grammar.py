"""What the languages that tree-sitter parses have in common."""

from collections.abc import Callable, Iterable

from tree_sitter import Language, Node, Parser

from audit.shell.languages import forms
from audit.shell.languages.forms import NOTHING, Assign, Block, Form, Join, Name
from audit.shell.scanner import unescape

Translation = Callable[["Grammar", Node], Form]


class Grammar:
    def __init__(self, language: object, nodes: dict[str, Translation]) -> None:
        """`nodes` says how to translate each type of node; `|` separates types."""
        self._language = Language(language)
        self._nodes = {type: translate for types, translate in nodes.items() for type in types.split("|")}

    def parse(self, text: str) -> Form:
        return self.form(Parser(self._language).parse(text.encode(errors="replace")).root_node)

    def form(self, node: Node | None) -> Form:
        if node is None:
            return NOTHING
        if translate := self._nodes.get(node.type):
            return translate(self, node)
        parts = self.parts(node)
        return parts[0] if len(parts) == 1 and not isinstance(parts[0], forms.Function) else Block(parts)

    def field(self, node: Node, name: str) -> Form:
        return self.form(node.child_by_field_name(name))

    def parts(self, node: Node | None) -> list[Form]:
        return [self.form(child) for child in children(node)]


def children(node: Node | None) -> Iterable[Node]:
    return (child for child in (node.named_children if node else ()) if child.type != "comment")


def source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def source_of(node: Node, field: str) -> str:
    return source(node.child_by_field_name(field))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def literal(_: Grammar, node: Node) -> Form:
    return source(node)


def escape(_: Grammar, node: Node) -> Form:
    written = source(node)
    return unescape(written) if written[1:2].isalnum() else written[1:]


def name(_: Grammar, node: Node) -> Form:
    return Name(source(node))


def string(grammar: Grammar, node: Node) -> Form:
    return Join(grammar.parts(node))


def items(grammar: Grammar, node: Node) -> Form:
    return forms.Items(grammar.parts(node))


def spread(grammar: Grammar, node: Node) -> Form:
    return forms.Spread(Block(grammar.parts(node)))


def backticks(grammar: Grammar, node: Node) -> Form:
    return forms.Call(forms.RUN_BY_A_SHELL, [string(grammar, node)], line_of(node))


def returning(grammar: Grammar, node: Node) -> Form:
    return forms.Return(Block(grammar.parts(node)))


def assignment(target: str, value: str) -> Translation:
    return lambda grammar, node: Assign(grammar.field(node, target), grammar.field(node, value))


def member(owner: str, key: str) -> Translation:
    return lambda grammar, node: forms.Member(grammar.field(node, owner), source_of(node, key))


def subscript(grammar: Grammar, node: Node) -> Form:
    owner, key, *_ = *grammar.parts(node), NOTHING, NOTHING
    return forms.Member(owner, key)


def operation(joining: str) -> Translation:
    """Of two sides, perhaps with an assignment. `joining` is the operator that joins texts."""

    def translate(grammar: Grammar, node: Node) -> Form:
        sides, operator = [grammar.field(node, "left"), grammar.field(node, "right")], source_of(node, "operator")
        if operator == f"{joining}=":
            return Assign(sides[0], Join(sides))
        return Join(sides) if operator == joining else Block(sides)

    return translate


def function(grammar: Grammar, node: Node) -> Form:
    given = [*grammar.parts(node.child_by_field_name("parameters"))]
    given += [grammar.form(each) for each in node.children_by_field_name("parameter")]
    parameters = [each if isinstance(each, Assign) else Assign(each, NOTHING) for each in given]
    return forms.Function(source_of(node, "name"), parameters, grammar.field(node, "body"))


def class_(grammar: Grammar, node: Node) -> Form:
    return forms.class_of(source_of(node, "name"), grammar.parts(node.child_by_field_name("body")))
