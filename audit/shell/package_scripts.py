"""The scripts of `package.json` and `composer.json` that a command would run."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from audit.model.command import Command, absolute, readable
from audit.shell.options import split, without_leading
from audit.shell.unwrapping import Start
from audit.shell.written_files import Files, Source

_FOLDER_OPTIONS = "-C --prefix --dir --cwd"
_WORKSPACE_OPTIONS = "-w -F --workspace --filter"
_WORKSPACES = ("", "packages", "apps", "services")
_RUNNING = ("run", "run-script", "rum", "urn")
_NPM_ITSELF = {"test": "test", "t": "test", "start": "start", "stop": "stop", "restart": "restart"}
_INSTALLING = ("install", "i", "ci")
_COMPOSER_EVENTS = {"install": "install-cmd", "update": "update-cmd", "require": "update-cmd"}


def started_by_node_runner(command: Command, files: Files) -> Iterator[Start]:
    valued = f"{_FOLDER_OPTIONS} {_WORKSPACE_OPTIONS if command.program == 'npm' else '-F --filter'}"
    given = split(command.args, valued)
    words, workspace = given.operands, given.value(_WORKSPACE_OPTIONS)
    if command.program == "yarn" and words[:1] == ["workspace"]:
        workspace, words = "".join(words[1:2]), words[2:]
    source = files.nearest(command.place.machine, command.path(given.value(_FOLDER_OPTIONS) or "."), ["package.json"])
    if source and workspace:
        source = _of_workspace(workspace, posixpath.dirname(source.path or ""), command, files)
    if not source or given.has("--help -h --version"):
        return
    scripts = _scripts_in(source)
    names, args = _asked_for(command.program, words, scripts)
    for name in names:
        around = [name] if given.has("--ignore-scripts") else [f"pre{name}", name, f"post{name}"]
        for each in (each for each in around if isinstance(scripts.get(each), str)):
            yield from _start(command, source, each, f"{scripts[each]} {shlex.join(args) if each == name else ''}")


def _of_workspace(workspace: str, root: str, command: Command, files: Files) -> Source | None:
    """It is given by its folder, or by a name that is taken to be its folder's."""
    name = workspace.rpartition("/")[2]
    folders = [absolute(workspace, root), *(posixpath.join(root, parent, name) for parent in _WORKSPACES)]
    sources = (files.source(command.place.machine, f"{folder}/package.json") for folder in folders)
    return next(filter(None, sources), None)


def _asked_for(program: str, words: list[str], scripts: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The scripts, and the arguments that are passed on."""
    if program in ("run-s", "run-p", "npm-run-all"):
        return [name for name in scripts if any(fnmatchcase(name, word) for word in words[:50])], []
    first, *rest = words or ["install" if program == "yarn" else ""]
    if first in _INSTALLING:
        return ([] if rest else ["install", "prepare"]), []
    if first in _RUNNING:
        first, *rest = rest or [""]
    elif program == "npm":
        first = _NPM_ITSELF.get(first, "")
    return [first] if first in scripts else [], rest


def started_by_composer(command: Command, files: Files) -> Iterator[Start]:
    given = split(command.args, "-d --working-dir --timeout")
    folder = command.path(given.value("-d --working-dir") or ".")
    source = files.source(command.place.machine, f"{folder}/composer.json")
    if not source or given.has("--help -h --list -l --no-scripts --dry-run"):
        return
    name, *args = without_leading("run", without_leading("run-script", given.operands)) or [""]
    event, scripts = _COMPOSER_EVENTS.get(name, name), _scripts_in(source)
    for each in (f"pre-{event}", name, f"post-{event}"):
        for line in _lines_of(scripts.get(each)):
            text = re.sub(r"^@", "composer run ", re.sub(r"^@(?=(php|composer|putenv) )", "", line))
            yield from _start(command, source, each, f"{text} {shlex.join(args) if each == name else ''}")


def _lines_of(script: object) -> list[str]:
    lines = script if isinstance(script, list) else [script]
    return [line for line in lines if isinstance(line, str)]


def _scripts_in(source: Source) -> dict[str, Any]:
    """The runner itself refuses a file that is no valid JSON."""
    try:
        scripts = msgspec.json.decode(source.text.encode(errors="replace"), type=dict).get("scripts")
    except msgspec.DecodeError:
        return {}
    return scripts if isinstance(scripts, dict) else {}


def _start(command: Command, source: Source, name: str, text: str) -> Iterator[Start]:
    folder, file = posixpath.split(source.path or "")
    layer = f"{file}, {readable(name)}"
    if command.place.way.count(layer) < 2:  # else it starts itself
        yield Start(layer, text=text, stdin="", cwd=folder, source=source)
