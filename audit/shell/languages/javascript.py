"""JavaScript, and TypeScript, whose grammar reads both."""

from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Node

from audit.shell.languages import forms, grammar
from audit.shell.languages.forms import Assign, Form, Library, Name
from audit.shell.languages.grammar import Grammar, children, line_of, source, source_of
from audit.shell.languages.values import module_name


def _call(js: Grammar, node: Node) -> Form:
    given = node.child_by_field_name("arguments")
    args = [js.form(given)] if given and given.type == "template_string" else js.parts(given)
    return forms.Call(
        js.field(node, "constructor" if node.type == "new_expression" else "function"), args, line_of(node)
    )


def _object(js: Grammar, node: Node) -> Form:
    """An option that is `false` is as good as absent."""
    entries: list[tuple[Form, Form]] = []
    for entry in children(node):
        if not entry.type.startswith("pair"):
            entries.append((source_of(entry, "name") or source(entry)[:100], js.form(entry)))
        elif (value := entry.child_by_field_name("value")) and value.type != "false":
            entries.append((source_of(entry, "key").strip("'\""), js.form(value)))
    return forms.Table(entries)


def _import(_: Grammar, node: Node) -> Form:
    return forms.Block(list(_imported(node, module_name(source_of(node, "source")[1:-1]))))


def _imported(node: Node, module: str) -> Iterator[Form]:
    for child in children(node):
        if child.type == "identifier":
            yield Assign(Name(source(child)), Library(module))
        elif child.type == "import_specifier":
            name = source_of(child, "name")
            yield Assign(Name(source_of(child, "alias") or name), Library(f"{module}.{name}"))
        else:
            yield from _imported(child, module)


def _loop(js: Grammar, node: Node) -> Form:
    return forms.Loop(js.field(node, "left"), js.field(node, "right"), js.field(node, "body"))


parse = Grammar(
    tree_sitter_typescript.language_typescript(),
    {
        "string_fragment|number": grammar.literal,
        "regex": lambda *_: Library("RegExp"),
        "escape_sequence": grammar.escape,
        "string|template_string": grammar.string,
        "identifier|this|import|shorthand_property_identifier|shorthand_property_identifier_pattern": grammar.name,
        "member_expression": grammar.member("object", "property"),
        "subscript_expression": grammar.subscript,
        "array|array_pattern": grammar.items,
        "spread_element|rest_pattern": grammar.spread,
        "object|object_pattern": _object,
        "binary_expression|augmented_assignment_expression": grammar.operation("+"),
        "variable_declarator": grammar.assignment("name", "value"),
        "assignment_expression": grammar.assignment("left", "right"),
        "required_parameter|optional_parameter": grammar.assignment("pattern", "value"),
        "call_expression|new_expression": _call,
        "function_declaration|function_expression|arrow_function|method_definition": grammar.function,
        "generator_function_declaration|generator_function": grammar.function,
        "class_declaration|class": grammar.class_,
        "return_statement": grammar.returning,
        "for_in_statement": _loop,
        "import_statement": _import,
    },
).parse
