"""The routes that a file defines, by calls of the `get('/path', …)` kind."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from audit.code.php.names import Names, names_in
from audit.code.php.tree import CALLS, arguments, callee, contains, items, literal, partly_literal, parts
from audit.model.patterns import linear_pattern

_PATH_FIRST = frozenset("get post put patch delete options head any all view redirect permanentredirect".split())
_PATH_FIRST_OR_SECOND = frozenset("map match add addroute route".split())
_RESOURCES = frozenset({"resource", "apiresource"})
_GROUPS = frozenset({"group", "addgroup", "mount"})
_WITHOUT_ACTION = frozenset({"view", "redirect", "permanentredirect", *_RESOURCES})

_UNKNOWN = "{unknown:.*}"
_TOKEN = re.compile(r"/?\{\w+\?\}|\{(?:[^{}]|\{[^{}]*\})*\}|\[\w*:\w*\]|[:@]\w+|<[^<>]*>|\([^()]*\)|\.?\*|.", re.DOTALL)
_SIGNS = {"[": "(?:", "]": ")?", "*": ".*", ".*": ".*"}


class RouteAction(NamedTuple):
    controller: str
    method: str | None
    line: int
    is_exact: bool  # a name in a string may get its namespace from the router


class Route:
    def __init__(self, path: str, *, is_constrained: bool = False) -> None:
        self.path, self._segment = path, ".*" if is_constrained else "[^/]+"
        self._literal_start = re.split(r"[{\[:@<(*.]", path, maxsplit=1)[0].rstrip("/")

    def matches(self, path: str) -> bool:
        return path.startswith(self._literal_start) and bool(self._is_match(path) or self._is_match(f"{path}/"))

    def _is_match(self, path: str) -> object:
        return self._pattern is None or self._pattern.fullmatch(path)

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        """None where it is beyond us: then the route may match anything that starts as it does."""
        try:
            pattern: re.Pattern[str] = linear_pattern("".join(map(self._translated, _TOKEN.findall(self.path))))
        except ValueError:
            return None
        return pattern

    def _translated(self, token: str) -> str:
        if len(token) == 1 or token in _SIGNS:
            return _SIGNS.get(token) or re.escape(token)
        if token.endswith("?}") and ":" not in token:
            return f"(?:/?{self._segment})?"
        if token[0] == "(":
            return {"(:any)": ".*", "(:num)": r"\d+"}.get(token, self._segment if token[1] == ":" else token)
        constraint = token[1:-1].partition(":")[2].strip() if token[0] == "{" else ""
        return f"(?:{constraint})" if constraint and not constraint.isidentifier() else self._segment


class RouteFile(NamedTuple):
    routes: list[Route]
    actions: list[RouteAction]


@lru_cache(maxsize=32)
def routes_in(text: str, implied_prefix: str) -> RouteFile:
    names, found = names_in(text), RouteFile([], [])
    calls = names.tree.nodes(*CALLS)
    constrained = {call.child_by_field_name("object") for call in calls if callee(call) == "where"}
    for call, prefix in _with_prefixes(calls):
        verb, given = callee(call), arguments(call)
        at = _place_of_path(verb, given)
        if at is None:
            continue
        path = _joined(prefix, _path(given[at]), "[/*]" if verb in _RESOURCES else "")
        paths = {path, _joined(implied_prefix, path)}
        found.routes.extend(Route(each, is_constrained=call in constrained) for each in paths)
        if verb not in _WITHOUT_ACTION:
            found.actions.extend(_actions(names, given[at + 1 :]))
    return found


def _place_of_path(verb: str, given: list[Node]) -> int | None:
    """`$container->get('db')` is no route: a route has a handler, or a path with a slash in front."""
    is_path = [(literal(node) or "").startswith("/") for node in given[:2]]
    if verb in _PATH_FIRST | _RESOURCES and given:
        return 0 if len(given) > 1 or is_path[0] else None
    if verb not in _PATH_FIRST_OR_SECOND or len(given) < 2:
        return None
    if any(is_path):
        return is_path.index(True)
    return 1 if len(given) > 2 else None


def _path(node: Node) -> str:
    """What is not literal may be anything."""
    return partly_literal(node, _UNKNOWN)


def _with_prefixes(calls: list[Node]) -> Iterator[tuple[Node, str]]:
    """Each call with the prefix from the groups around it and from the calls chained before it."""
    chained: dict[Node | None, str] = {}
    for call in reversed(calls):
        own = map(_path, arguments(call)) if callee(call) == "prefix" else ()
        chained[call] = _joined(chained.get(call.child_by_field_name("object"), ""), *own)
    groups: list[tuple[Node, str]] = []
    for call in sorted(calls, key=lambda call: call.children[-1].start_byte):
        while groups and not contains(groups[-1][0], call):
            groups.pop()
        prefix = _joined(groups[-1][1] if groups else "", chained[call])
        if callee(call) in _GROUPS and (given := arguments(call)):
            groups.append((call.children[-1], _joined(prefix, _group_prefix(given))))
        yield call, prefix


def _group_prefix(given: list[Node]) -> str:
    if given[0].type == "array_creation_expression":
        return "".join(_path(item[-1]) for item in items(given[0]) if literal(item[0]) == "prefix")
    return _path(given[0]) if len(given) > 1 else ""


def _joined(*pieces: str) -> str:
    path = ""
    for piece in filter(None, pieces):
        path = path.rstrip("/") + (piece if piece.startswith(("/", "[/", _UNKNOWN)) else f"/{piece}")
    return path or "/"


def _actions(names: Names, given: list[Node]) -> Iterator[RouteAction]:
    """`[A::class, 'b']`, `A::class, 'b'`, `A::class . ':b'`, `A::class` and `'A@b'`."""
    if not given:
        return
    first = given[0]
    if first.type == "array_creation_expression":
        given = [item[0] for item in items(first) if len(item) == 1]
    elif first.type == "binary_expression":
        given = parts(first)
    if not given or not (named := names.class_named_by(given[0])):
        return
    controller, _, method = re.sub("::?", "@", named).partition("@")
    method = method or (literal(given[1]) or "" if len(given) > 1 else "").lstrip(":@")
    is_exact = literal(given[0]) is None
    if re.fullmatch(r"[\w\\]+", controller) and (is_exact or method):
        yield RouteAction(controller, method if method.isidentifier() else None, names.tree.line(first), is_exact)
