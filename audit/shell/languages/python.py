"""Python, through its own parser."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from audit.model.command import SOMETHING
from audit.shell.languages import forms
from audit.shell.languages.forms import NOTHING, Assign, Block, Call, Form, Items, Join, Library, Member, Name

_STAND_IN = "_not_known_"  # for what the shell fills in, which would be a syntax error outside a string
_OPERATORS = {ast.Div: "/", ast.Mod: "%"}


def parse(text: str) -> Form:
    """Python runs nothing of a text with a syntax error."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _form(ast.parse(re.sub("[\U00100000-\U0010fffd]", _STAND_IN, text)))
        except (SyntaxError, ValueError):
            return NOTHING
        except MemoryError:  # as the parser says that it is nested too deeply
            raise RecursionError from None


def _form(node: ast.AST | None) -> Form:
    if node is None:
        return NOTHING
    translate = _NODES.get(type(node))
    return translate(node) if translate else Block([*_all(ast.iter_child_nodes(node)), NOTHING])


def _all(nodes: Iterable[ast.AST | None]) -> list[Form]:
    return [_form(node) for node in nodes]


def _constant(node: ast.Constant) -> Form:
    value = node.value.decode(errors="replace") if isinstance(node.value, bytes) else node.value
    is_plain = isinstance(value, str) or (isinstance(value, int) and value.bit_length() < 64)
    return str(value).replace(_STAND_IN, SOMETHING) if is_plain else NOTHING


def _operation(node: ast.BinOp) -> Form:
    sides = _all([node.left, node.right])
    if isinstance(node.op, ast.Add):
        return Join(sides)
    return Call(Library(_OPERATORS[type(node.op)]), sides, node.lineno) if type(node.op) in _OPERATORS else Block(sides)


def _call(node: ast.Call) -> Form:
    named = [(keyword.arg or "", _form(keyword.value)) for keyword in node.keywords]
    return Call(_form(node.func), [*_all(node.args), *([forms.Table(named)] if named else [])], node.lineno)


def _function(node: ast.FunctionDef | ast.Lambda) -> Form:
    given = node.args
    plain = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(plain) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    pairs = zip([*plain, *given.kwonlyargs], defaults, strict=True)
    parameters = [Assign(Name(each.arg), _form(default)) for each, default in pairs if each.arg not in ("self", "cls")]
    if given.vararg:
        parameters.insert(
            len(parameters) - len(given.kwonlyargs), Assign(forms.Spread(Name(given.vararg.arg)), NOTHING)
        )
    if isinstance(node, ast.Lambda):
        return forms.Function("", parameters, _form(node.body))
    return forms.Function(node.name, parameters, Block([*_all(node.body), NOTHING]))


def _import(node: ast.Import) -> Form:
    return Block([Assign(Name(each.asname), Library(each.name)) for each in node.names if each.asname])


def _import_from(node: ast.ImportFrom) -> Form:
    return Block([Assign(Name(each.asname or each.name), Library(f"{node.module}.{each.name}")) for each in node.names])


def _comprehension(node: ast.ListComp) -> Form:
    form = _form(node.elt)
    for loop in reversed(node.generators):
        form = forms.Loop(_form(loop.target), _form(loop.iter), form)
    return form


def _loop(node: ast.For) -> Form:
    return forms.Loop(_form(node.target), _form(node.iter), Block(_all([*node.body, *node.orelse])))


def _augmented(node: ast.AugAssign) -> Form:
    sides = _all([node.target, node.value])
    return Assign(sides[0], Join(sides) if isinstance(node.op, ast.Add) else Block(sides))


_NODES: dict[type, Callable[[Any], Form]] = {
    ast.Constant: _constant,
    ast.Name: lambda node: Name(node.id),
    ast.Attribute: lambda node: Member(_form(node.value), node.attr),
    ast.Subscript: lambda node: Member(_form(node.value), _form(node.slice)),
    ast.JoinedStr: lambda node: Join(_all(node.values)),
    ast.BinOp: _operation,
    ast.Starred: lambda node: forms.Spread(_form(node.value)),
    ast.Dict: lambda node: forms.Table(list(zip(_all(node.keys), _all(node.values), strict=True))),
    ast.Call: _call,
    ast.Assign: lambda node: Assign(_form(node.targets[0]), _form(node.value)),
    ast.AugAssign: _augmented,
    ast.withitem: lambda node: Assign(_form(node.optional_vars), _form(node.context_expr)),
    ast.ClassDef: lambda node: forms.class_of(node.name, _all(node.body)),
    ast.Return: lambda node: forms.Return(_form(node.value)),
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    **dict.fromkeys((ast.FormattedValue, ast.Await, ast.Expr), lambda node: _form(node.value)),
    **dict.fromkeys((ast.AnnAssign, ast.NamedExpr), lambda node: Assign(_form(node.target), _form(node.value))),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), lambda node: Items(_all(node.elts))),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda), _function),
    **dict.fromkeys((ast.For, ast.AsyncFor), _loop),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), _comprehension),
}
