"""The classes that a PHP file declares, imports and refers to, resolved as PHP resolves them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tree_sitter import Node

from audit.code.php.tree import DECLARATIONS, NAMES, Tree, field, literal, parse, parts, text_of

Use = Literal["import", "new", "call", "member", "inherit", "constant", "type"]  # "constant" is `X::class`

_SCOPES = ("namespace_definition", "namespace_use_declaration")
_USES: dict[str, Use] = {
    "object_creation_expression": "new",
    "scoped_call_expression": "call",
    "scoped_property_access_expression": "member",
    "class_constant_access_expression": "member",
    "base_clause": "inherit",
    "class_interface_clause": "inherit",
    "use_declaration": "inherit",
    "named_type": "type",
    "attribute": "type",
    "binary_expression": "type",
}
_RESERVED = frozenset(
    "self static parent array bool callable false float int iterable mixed never null object string true void".split()
)


class Reference(NamedTuple):
    name: str  # in full, without the leading backslash
    use: Use
    node: Node
    holder: Node  # the expression or clause that has the name
    namespace: str
    is_imported: bool = False
    in_class: str = ""  # the named class around it


class Names:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.references: list[Reference] = []
        self.declared: dict[str, Node] = {}
        self._namespace = ""
        self._aliases: dict[str, str] = {}
        self._class: tuple[str, int] = "", 0  # the latest one, and the byte at which it ends
        for node in tree.nodes(*_SCOPES, *DECLARATIONS, *_USES):
            if node.type in _USES:
                self._refer(node)
            elif node.type == "namespace_definition":
                self._namespace, self._aliases = field(node, "name"), {}
            elif node.type == "namespace_use_declaration":
                self._import(node)
            else:
                self.declared[self._in_namespace(field(node, "name"))] = node
                self._class = field(node, "name"), node.end_byte
        self._by_holder = {reference.holder: reference for reference in self.references}

    def declaration(self, name: str) -> Node | None:
        return next((node for each, node in self.declared.items() if each.lower() == name.lower()), None)

    def held_by(self, node: Node | None) -> Reference | None:
        return self._by_holder.get(node) if node else None

    def class_named_by(self, node: Node) -> str | None:
        """By `X::class`, or by a string."""
        if (reference := self.held_by(node)) and reference.use == "constant":
            return reference.name
        return (literal(node) or "").lstrip("\\") or None

    def _import(self, declaration: Node) -> None:
        prefix = next((text_of(child) for child in declaration.children if child.type == "namespace_name"), "")
        group = declaration.child_by_field_name("body")
        clauses = [child for child in parts(group or declaration) if child.type == "namespace_use_clause"]
        if not clauses or _is_for_no_class(declaration if group else clauses[0]):
            return
        for clause in clauses:
            if not _is_for_no_class(clause):
                node = parts(clause)[0]
                name = f"{prefix}\\{text_of(node)}".lstrip("\\")
                self._aliases[(field(clause, "alias") or short(name)).lower()] = name
                self.references.append(Reference(name, "import", node, clause, self._namespace))

    def _refer(self, holder: Node) -> None:
        use = _USES[holder.type]
        if holder.type == "class_constant_access_expression" and text_of(holder.children[-1]).lower() == "class":
            use = "constant"
        for node in _class_nodes(holder, use):
            if node.type in NAMES and (written := text_of(node)).lower() not in _RESERVED and written:
                name, is_imported = self._resolve(written)
                in_class = self._class[0] if node.start_byte < self._class[1] else ""
                self.references.append(Reference(name, use, node, holder, self._namespace, is_imported, in_class))

    def _resolve(self, written: str) -> tuple[str, bool]:
        first, separator, rest = written.partition("\\")
        if not first:
            return rest, False
        if separator and first.lower() == "namespace":
            return self._in_namespace(rest), False
        if imported := self._aliases.get(first.lower()):
            return imported + separator + rest, True
        return self._in_namespace(written), False

    def _in_namespace(self, name: str) -> str:
        return f"{self._namespace}\\{name}" if self._namespace else name


@lru_cache(maxsize=4)
def names_in(text: str) -> Names:
    return Names(parse(text))


def short(name: str) -> str:
    return name.rpartition("\\")[2]


@lru_cache(maxsize=1024)
def is_in_layer(namespace: str, layer: tuple[str, ...]) -> bool:
    wanted = (each.strip("\\") for each in layer)
    return any(f"\\{each}\\".lower() in f"\\{namespace}\\".lower() for each in wanted)


def namespace_of(name: str) -> str:
    return name.rpartition("\\")[0]


def _is_for_no_class(node: Node) -> bool:
    return any(child.type in ("function", "const") for child in node.children)


def _class_nodes(holder: Node, use: Use) -> Iterator[Node]:
    if holder.type == "binary_expression":
        operator, right = holder.child_by_field_name("operator"), holder.child_by_field_name("right")
        if operator and right and operator.type == "instanceof":
            yield right
    else:
        yield from parts(holder)[: None if use == "inherit" else 1]
