"""PP1.1 and PP1.2: model names and pipeline ids belong in the configuration."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cache

from audit.code.model import UNPARSED, Finding, Source

_ALSO_PLAIN_WORDS = {"claude", "falcon", "gemini", "gpt", "granite", "grok", "llama", "phi"}
_NAMES_A_MODEL = re.compile(r"model|llm|engine|embed|default|fallback", re.IGNORECASE)
_NAMES_A_PIPELINE = re.compile(r"pipeline_?id$", re.IGNORECASE)
_NAMES_A_MAKER = re.compile(r"(provider|vendor)$", re.IGNORECASE)
_FILE_NAME = re.compile(r"[^:]*\.[a-z]{2,}")

Binding = tuple[str, ast.expr]


def check(source: Source) -> Iterator[Finding]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield UNPARSED
        return
    families = source.run.config.python_pipeline.models
    for node in _outside_constants(tree):
        for name, expression in _bindings(node):
            if name.isupper():
                continue
            for literal in _literals(expression):
                value = literal.value
                if isinstance(value, str) and _is_model(name, value, families):
                    fix = "Call `get_pipeline_model()`, or name it once in a constant such as `DEFAULT_MODEL`."
                    yield Finding("PP1.1", literal.lineno, f"The model name {value!r} is hard-coded. {fix}")
                elif _NAMES_A_PIPELINE.search(name) and _is_number(value):
                    fix = "Take `args.pipeline_id`, or name it once in a constant such as `DEFAULT_PIPELINE_ID`."
                    yield Finding("PP1.2", literal.lineno, f"The pipeline id {value!r} is hard-coded. {fix}")


def _outside_constants(tree: ast.AST) -> Iterator[ast.AST]:
    """`DEFAULT_MODEL = getenv("MODEL", default="gemma")` is where such a value belongs."""
    waiting = [tree]
    while waiting:
        match node := waiting.pop():
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if name.isupper():
                continue
        yield node
        waiting += ast.iter_child_nodes(node)


def _bindings(node: ast.AST) -> Iterator[Binding]:
    match node:
        case ast.Assign(targets, value):
            for target in targets:
                yield from _assigned(target, value)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            yield from _assigned(target, value)
        case ast.Call(_, arguments, keywords):
            options = [each.value for each in arguments if isinstance(each, ast.Constant)]
            option = next((each for each in options if isinstance(each, str) and _is_pipeline_option(each)), None)
            for keyword in keywords:
                yield "pipeline_id" if option and keyword.arg == "default" else keyword.arg or "", keyword.value
        case ast.arguments():
            positional = zip(reversed(node.posonlyargs + node.args), reversed(node.defaults), strict=False)
            for parameter, default in (*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)):
                if default:
                    yield parameter.arg, default


def _assigned(target: ast.expr, value: ast.expr) -> Iterator[Binding]:
    match target, value:
        case ((ast.Name(name) | ast.Attribute(_, name) | ast.Subscript(_, ast.Constant(str() as name))), _):
            yield name, value
        case ((ast.Tuple(targets) | ast.List(targets)), (ast.Tuple(values) | ast.List(values))):
            if len(targets) == len(values):
                for pair in zip(targets, values, strict=True):
                    yield from _assigned(*pair)


def _literals(expression: ast.expr) -> Iterator[ast.Constant]:
    """Those that the expression can come out as, like the one in `args.model or "mistral"`."""
    open_ends = [expression]
    while open_ends:
        match open_ends.pop():
            case ast.Constant() as literal:
                yield literal
            case ast.BoolOp(_, values) | ast.JoinedStr([_] as values):
                open_ends += values
            case ast.IfExp(_, body, otherwise):
                open_ends += body, otherwise


def _is_pipeline_option(text: str) -> bool:
    return bool(_NAMES_A_PIPELINE.search(text.replace("-", "_")))


def _is_number(value: object) -> bool:
    return type(value) is int or (isinstance(value, str) and value.isdecimal())


def _is_model(name: str, value: str, families: tuple[str, ...]) -> bool:
    """`executor="claude"` names no model, but `model="claude"` and `executor="claude-3"` do."""
    found = _model_pattern(families).fullmatch(value) if families else None
    if not found or _FILE_NAME.fullmatch(found["variant"]):
        return False
    if re.search(r"[\d:]", found["variant"]):
        return True
    is_plain_word = found["family"].lower() in _ALSO_PLAIN_WORDS
    return not _NAMES_A_MAKER.search(name) and (not is_plain_word or bool(_NAMES_A_MODEL.search(name)))


@cache
def _model_pattern(families: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, families))
    return re.compile(rf"(?:[\w.-]+/){{0,2}}(?P<family>{names})(?P<variant>(?:_?[\d:@-][\w.:@-]*)?)", re.IGNORECASE)
