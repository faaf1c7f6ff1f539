"""PHP."""

import tree_sitter_php
from tree_sitter import Node

from audit.shell.languages import forms, grammar
from audit.shell.languages.forms import NOTHING, Assign, Call, Form, Member, Name
from audit.shell.languages.grammar import Grammar, children, line_of, source, source_of


def _call(php: Grammar, node: Node) -> Form:
    if node.type == "function_call_expression":
        callee = php.field(node, "function")
    else:
        callee = Member(php.field(node, "scope" if "scoped" in node.type else "object"), source_of(node, "name"))
    args = php.parts(node.child_by_field_name("arguments"))
    takes_one = isinstance(callee, Name) and callee.name in ("exec", "system")  # the others receive its results
    return Call(callee, args[:1] if takes_one else args, line_of(node))


def _new(php: Grammar, node: Node) -> Form:
    given = [arg for child in children(node) if child.type == "arguments" for arg in php.parts(child)]
    return Call(php.form(next(iter(children(node)), None)), given, line_of(node))


def _lines(php: Grammar, node: Node) -> Form:
    """Of a heredoc, whose line ends lie between its parts."""
    parts: list[Form] = []
    line = line_of(node)
    for child in children(node):
        if line_of(child) > line:
            parts.append("\n")
        parts.append(php.form(child))
        line = child.end_point[0] + 1
    return forms.Join(parts)


def _last(php: Grammar, node: Node) -> Form:
    """The value, where a key or a name may stand before it."""
    return (NOTHING, *php.parts(node))[-1]


def _foreach(php: Grammar, node: Node) -> Form:
    items, target, *body = *php.parts(node), NOTHING, NOTHING
    return forms.Loop(target, items, forms.Block(body))


def _constant(php: Grammar, node: Node) -> Form:
    target, value, *_ = *php.parts(node), NOTHING, NOTHING
    return Assign(target, value)


parse = Grammar(
    tree_sitter_php.language_php(),
    {
        "string_content|nowdoc_string|integer": grammar.literal,
        "escape_sequence": grammar.escape,
        "string|encapsed_string": grammar.string,
        "heredoc|nowdoc": lambda php, node: php.field(node, "value"),
        "heredoc_body|nowdoc_body": _lines,
        "shell_command_expression": grammar.backticks,
        "variable_name|name": grammar.name,
        "qualified_name": lambda _, node: Name(source(node).rpartition("\\")[2]),
        "member_access_expression": grammar.member("object", "name"),
        "subscript_expression": grammar.subscript,
        "array_creation_expression": grammar.items,
        "array_element_initializer|argument|pair|class_constant_access_expression": _last,
        "binary_expression|augmented_assignment_expression": grammar.operation("."),
        "assignment_expression": grammar.assignment("left", "right"),
        "simple_parameter": grammar.assignment("name", "default_value"),
        "const_element": _constant,
        "function_call_expression|member_call_expression|nullsafe_member_call_expression": _call,
        "scoped_call_expression": _call,
        "object_creation_expression": _new,
        "function_definition|method_declaration|anonymous_function|arrow_function": grammar.function,
        "class_declaration": grammar.class_,
        "return_statement": grammar.returning,
        "foreach_statement": _foreach,
    },
).parse
