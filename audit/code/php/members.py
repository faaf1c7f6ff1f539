"""What a class has, wherever it is declared."""

from collections.abc import Iterator

from tree_sitter import Node

from audit.code.php.lookup import Lookup
from audit.code.php.names import Names, Reference, names_in
from audit.code.php.tree import field, parts
from audit.system.text_files import read_text

_INHERITANCE = ("base_clause", "use_declaration")


def find_class(lookup: Lookup, name: str) -> tuple[Names, Node] | None:
    """The file being checked comes first, since its text need not be the one on disk."""
    names = lookup.names
    if not names.declaration(name) and (path := lookup.project.locate(name)) and path != lookup.source.path:
        names = names_in(read_text(path) or "")
    node = names.declaration(name)
    return (names, node) if node and not node.has_error else None


def lacks_method(lookup: Lookup, name: str, method: str) -> bool:
    """False also where a parent or a trait cannot be read, or may answer for any name."""
    waiting, seen = [name], set()
    while waiting:
        seen.add(name := waiting.pop())
        if not (found := find_class(lookup, name)):
            return False
        names, node = found
        members = parts(node.child_by_field_name("body"))
        if any(_may_answer(member, method) for member in members):
            return False
        clauses = {clause for clause in (*node.children, *members) if clause.type in _INHERITANCE}
        waiting += {each.name for each in names.references if each.holder in clauses} - seen
    return True


def dependencies(names: Names, declaration: Node) -> Iterator[Reference]:
    """The classes that its constructor cannot do without."""
    for member in parts(declaration.child_by_field_name("body")):
        if member.type == "method_declaration" and field(member, "name").lower() == "__construct":
            for parameter in parts(member.child_by_field_name("parameters")):
                is_optional = parameter.type == "variadic_parameter" or parameter.child_by_field_name("default_value")
                if not is_optional and (reference := names.held_by(parameter.child_by_field_name("type"))):
                    yield reference


def _may_answer(member: Node, method: str) -> bool:
    if member.type == "use_declaration":
        return any(part.type == "use_list" for part in parts(member))
    return member.type == "method_declaration" and field(member, "name").lower() in (method.lower(), "__call")
