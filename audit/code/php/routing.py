"""php-route: links lead to routes, and routes lead to methods."""

import os
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, partial
from glob import glob
from pathlib import Path

from audit.code.model import CheckRun, Finding, Source
from audit.code.php.links import links_in
from audit.code.php.lookup import Lookup
from audit.code.php.members import lacks_method
from audit.code.php.routes import RouteAction, RouteFile, routes_in
from audit.model.paths import expand
from audit.system.text_files import read_text

RULE = "php-route"

_MAX_SUGGESTIONS = 10


def check(source: Source) -> Iterator[Finding]:
    lookup = Lookup(source)
    files = source.run.once(_route_files, lookup.project.root)
    if source.path in files:
        files = files | {source.path: _read(source.path, source.text)}
        yield from _broken_routes(lookup, files[source.path])
    yield from _routed_methods(lookup, files)
    yield from _dead_links(lookup, files)


def _route_files(run: CheckRun, root: str) -> dict[str, RouteFile]:
    """A folder stands for the PHP files below it."""
    patterns = (expand(each) + below for each in run.config.php.routes for below in ("", "/**/*.php"))
    found = (path for pattern in patterns for path in glob(pattern, root_dir=root, recursive=True))
    paths = (os.path.normpath(os.path.join(root, path)) for path in found)
    return {path: _read(path, read_text(path) or "") for path in paths}


def _read(path: str, text: str) -> RouteFile:
    """Laravel puts the routes of `api.php` below `/api`."""
    return routes_in(text, "/api" if Path(path).stem == "api" else "")


def _broken_routes(lookup: Lookup, file: RouteFile) -> Iterator[Finding]:
    lacks = cache(partial(lacks_method, lookup))
    for action in file.actions:
        controller = _controller(lookup, action)
        if controller and lookup.is_missing(controller):
            text = f"The route's controller `{controller}` does not exist. Create it, or correct the name."
            yield Finding(RULE, action.line, text)
        elif controller and action.method and lacks(controller, action.method):
            text = f"The route's method `{controller}::{action.method}` does not exist. Add it, or correct the name."
            yield Finding(RULE, action.line, text)


def _controller(lookup: Lookup, action: RouteAction) -> str | None:
    name = action.controller
    if action.is_exact or lookup.project.owns(name) or lookup.exists(name):
        return name
    meant = [other for other in lookup.namesakes(name) if other.endswith(f"\\{name}")]
    return None if len(meant) > 1 else next(iter(meant), name)


def _routed_methods(lookup: Lookup, files: dict[str, RouteFile]) -> Iterator[Finding]:
    """The other end of a broken route: this file has the controller, and that lacks the method."""
    for path in files.keys() - {lookup.source.path}:
        for controller, method, *_ in files[path].actions:
            if method and (node := lookup.names.declared.get(controller)) and lacks_method(lookup, controller, method):
                routes = os.path.relpath(path, lookup.project.root)
                text = f"{routes} has a route to `{controller}::{method}`. Add that method, or change the route."
                yield Finding(RULE, lookup.names.tree.line(node), text)


def _dead_links(lookup: Lookup, files: dict[str, RouteFile]) -> Iterator[Finding]:
    routes = [route for file in files.values() for route in file.routes]
    if not routes:  # the project routes in some other way
        return
    public, texts = lookup.source.run.config.php.public, dict[str, str | None]()
    folder = lookup.project.path(public)
    for link in links_in(lookup.names.tree):
        if link.path not in texts:
            texts[link.path] = None
            path = os.path.normpath(link.path)
            if not _is_served(folder, path) and not any(route.matches(path.rstrip("/")) for route in routes):
                known = [route.path for route in routes] if len(texts) <= _MAX_SUGGESTIONS else []
                close = get_close_matches(path, known, n=1)
                fix = f"Did you mean `{close[0]}`?" if close else "Correct the link, or add the route."
                texts[link.path] = f"`{link.path}` matches no route and no file in {public.rstrip('/')}/. {fix}"
        if text := texts[link.path]:
            yield Finding(RULE, link.line, text)


def _is_served(folder: str, path: str) -> bool:
    """A script is given whatever follows its name, as in `/index.php/orders`."""
    path = re.sub(r"(?<=\.php)/.*", "", path)
    return any(os.path.isfile(folder + path + index) for index in ("", "/index.php", "/index.html"))
