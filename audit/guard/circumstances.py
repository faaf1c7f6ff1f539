"""What the place of a finding makes of it: the user's exceptions, and scripts that the assistant did not write."""

import os
import posixpath
from contextlib import suppress

from msgspec.structs import replace

from audit.config.guard import RuleException, as_tuple
from audit.guard.matching import fits, has_arguments
from audit.guard.saved_elsewhere import is_needless
from audit.model.command import Command
from audit.model.paths import covers
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.effects import effects_of
from audit.system.text_files import read_text
from storage.errors import JournalError
from storage.file_state import path_text
from storage.reads.files import was_changed_by_a_call

_PATIENCE = 0.2


def weighed(verdict: Verdict, context: Context) -> Verdict | None:
    if any(_lifts(exception, verdict, context) for exception in context.config.exception):
        return None
    if not verdict.command:
        return verdict
    if is_needless(verdict, context) or (verdict.rule == "server-data" and _is_in_project(verdict.command, context)):
        return None
    place = verdict.command.place
    if place.script and not place.script_is_new:
        if context.shared(_previewed).intersection(place.way):
            return None
        if verdict.decision == "deny" and not _assistant_wrote(place.script, context):
            note = f"The assistant did not write {place.script}, so the user decides whether it runs."
            verdict = replace(verdict, decision="ask", reason=f"{note}\n{verdict.reason}")
    # The command is shown with its variables expanded, and one may hold a secret that the assistant has never seen.
    return replace(verdict, reason=context.redactor.text(verdict.reason))


def _is_in_project(command: Command, context: Context) -> bool:
    """Undo watches all of that."""
    from audit.files.mirror.trees import is_too_wide

    project = context.call.project
    paths = (command.path(effect.word) for effect in effects_of(command) if effect.kind == "remove")
    return not is_too_wide(project) and all(path.startswith(f"{project}/") for path in paths)


def _lifts(exception: RuleException, verdict: Verdict, context: Context) -> bool:
    if exception.rule not in (verdict.rule, verdict.group):
        return False
    if command := verdict.command:
        hosts, script, cwd = command.place.hosts[-1:], command.place.script, _local_directory(command, context)
        given = [*command.args, *(each.target for each in command.redirects if each.writes)]
    else:
        hosts, script, cwd = (), None, context.call.cwd
        given = [value for value in context.call.input.values() if isinstance(value, str)]
    args = [posixpath.normpath(word) if ".." in word else word for word in given]
    return (
        (not exception.host or fits(exception.host, hosts, any_case=True))
        and (not exception.cwd or any(covers(glob, cwd) for glob in as_tuple(exception.cwd)))
        and (not exception.script or any(script and covers(glob, script) for glob in as_tuple(exception.script)))
        and has_arguments(exception.args, args)
    )


def _local_directory(command: Command, context: Context) -> str:
    """Of the command, or of the one that leaves this machine on the way to it."""
    outer: Command | None = command
    while outer and not outer.is_local:
        outer = outer.place.parent
    return outer.cwd if outer else context.call.cwd


def _previewed(context: Context) -> set[str]:
    """The names of the hand-over scripts that are started for a preview only, and so run nothing."""
    from audit.guard.handover_script import is_ours, wants_preview

    previewed, run = set[str](), set[str]()
    for path, command in context.reading.scripts:
        is_preview = wants_preview(command) and is_ours(read_text(path) or "")
        (previewed if is_preview else run).add(os.path.basename(path))
    return previewed - run


def _assistant_wrote(script: str, context: Context) -> bool:
    with suppress(JournalError):
        return was_changed_by_a_call(context.journal.reader(_PATIENCE), path_text(os.path.realpath(script)))
    return False
