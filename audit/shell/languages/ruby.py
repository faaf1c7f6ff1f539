"""Ruby."""

import tree_sitter_ruby
from tree_sitter import Node

from audit.shell.languages import forms, grammar
from audit.shell.languages.forms import Call, Form, Member, Name
from audit.shell.languages.grammar import Grammar, children, line_of, source, source_of

_DESTROYING_EACH = ("&:destroy", "&:destroy!")


def _call(ruby: Grammar, node: Node) -> Form:
    method, receiver = source_of(node, "method"), node.child_by_field_name("receiver")
    given = list(children(node.child_by_field_name("arguments")))
    args = [ruby.form(each) for each in given if each.type != "pair"]
    if named := [each for each in given if each.type == "pair"]:
        args.append(forms.Table([(source_of(each, "key"), ruby.field(each, "value")) for each in named]))
    args += [ruby.form(block) for block in node.children_by_field_name("block")]
    if receiver and any(source(each) in _DESTROYING_EACH for each in given if each.type == "block_argument"):
        return Call(Member(ruby.form(receiver), "destroy_all"), [], line_of(node))
    return Call(Member(ruby.form(receiver), method) if receiver else Name(method), args, line_of(node))


def _statements(ruby: Grammar, node: Node) -> Form:
    """A name by itself calls the method of that name."""
    return forms.Block(
        [
            Call(Name(source(each)), [], line_of(each)) if each.type == "identifier" else ruby.form(each)
            for each in children(node)
        ]
    )


def _heredoc(ruby: Grammar, node: Node) -> Form:
    """Its text follows the statement that it begins in."""
    outer: Node | None = node
    while outer and not (outer.next_named_sibling and outer.next_named_sibling.type == "heredoc_body"):
        outer = outer.parent
    body = children(outer and outer.next_named_sibling)
    return forms.Join([ruby.form(each) for each in body if each.type != "heredoc_end"])


def _loop(ruby: Grammar, node: Node) -> Form:
    return forms.Loop(ruby.field(node, "pattern"), ruby.field(node, "value"), ruby.field(node, "body"))


parse = Grammar(
    tree_sitter_ruby.language(),
    {
        "string_content|heredoc_content|integer": grammar.literal,
        "escape_sequence": grammar.escape,
        "string|bare_string": grammar.string,
        "heredoc_beginning": _heredoc,
        "heredoc_body": lambda *_: forms.NOTHING,
        "subshell": grammar.backticks,
        "identifier|constant|instance_variable|global_variable": grammar.name,
        "scope_resolution": grammar.member("scope", "name"),
        "element_reference": grammar.subscript,
        "array|string_array": grammar.items,
        "splat_argument|splat_parameter": grammar.spread,
        "binary|operator_assignment": grammar.operation("+"),
        "assignment": grammar.assignment("left", "right"),
        "optional_parameter|keyword_parameter": grammar.assignment("name", "value"),
        "call": _call,
        "method|singleton_method|block|do_block": grammar.function,
        "class|module": grammar.class_,
        "return": grammar.returning,
        "for": _loop,
        "program|body_statement|then|else|if_modifier|unless_modifier": _statements,
    },
).parse
