"""What a command line does to files on other machines: each effect, with the route to it."""

import glob
import re
from collections.abc import Iterator

from audit.files.remote.folders import anchors_of, fallbacks_of, may_skip_cd
from audit.files.remote.hops import NoRoute
from audit.files.remote.reach import host_of, moved_source, uploads_by_sftp
from audit.files.remote.routes import route_of_copy, route_of_operand, route_to
from audit.files.remote.searches import search_behind
from audit.files.remote.targets import Change
from audit.model.command import REMOTE_HOME, Command, Glob, Reading, absolute
from audit.shell.effects import Effect, effects_of
from audit.shell.options import arguments_of
from storage.route import Route

OWNER_SETTERS = ("chown", "chgrp")
_GLOB_OPTIONS = r"\b(shopt|setopt|GLOBIGNORE)\b|sh\s+(-\w+\s+)*[-+]\w*O"


def changes_in(reading: Reading, line: str) -> list[Change]:
    """Those behind a host. A container on this machine is none."""
    return [change for command in reading.commands for change in changes_by(command, reading, line)]


def changes_by(command: Command, reading: Reading, line: str) -> Iterator[Change]:
    for upload in uploads_by_sftp(command):
        yield from changes_by(upload, reading, line)
    for effect in effects_of(command):
        if host := host_of(command, effect):
            route, obstacle = _route(command, effect)
            yield Change(
                command=command,
                effect=_as_it_is_there(command, effect),
                host=host,
                route=route,
                obstacle=obstacle,
                anchors=anchors_of(command, effect, route, reading, line),
                find=search_behind(command, effect, reading, line),
                is_blurred=bool(re.search(_GLOB_OPTIONS, line)),
                fallbacks=fallbacks_of(command, effect, reading, line),
                may_skip_cd=may_skip_cd(line),
            )


def _as_it_is_there(command: Command, effect: Effect) -> Effect:
    """A new owner is saved as a new mode is."""
    if effect.kind == "owner" and command.program in OWNER_SETTERS:
        return effect._replace(kind="mode", is_tree=arguments_of(command).has("-R --recursive"))
    if source := moved_source(command, effect):
        path = absolute(re.sub("^~(/|$)", "", source[1]), REMOTE_HOME)
        return effect._replace(word=Glob(path) if glob.has_magic(path) else path)
    return effect


def _route(command: Command, effect: Effect) -> tuple[Route, str]:
    try:
        if moved_source(command, effect) and not route_to(command.place):
            return route_of_operand(command, effect.word), ""
        return (route_of_copy(command) if effect.is_elsewhere else route_to(command.place)), ""
    except NoRoute as obstacle:
        return (), str(obstacle)
