"""The rule `unsaved-files`: what is too large or too many to be saved is not removed or overwritten unasked."""

import os
from collections.abc import Iterator
from contextlib import suppress

from audit.files.births import is_new
from audit.files.call_files import files_before
from audit.files.coverage import BUILD_OUTPUT
from audit.files.line_targets import destroys_files
from audit.files.mirror.trees import is_too_wide
from audit.files.survey import lies_in
from audit.files.unsaved import CROWDED_OUT, unsaved
from audit.files.wording import SKIP_REASONS
from audit.guard.groups import UNSAVED_FILES
from audit.guard.messages import IF_REFUSED, finding
from audit.model.verdict import Verdict
from audit.rules.context import Context
from storage.clock import microseconds, parse_timestamp
from storage.errors import JournalError
from storage.file_state import State, path_text
from storage.reads.watched import creation_by_session

_REASONS = ("large", "disk", *CROWDED_OUT)
_DISPOSABLE = BUILD_OUTPUT | {"tmp", "temp", ".tmp", "cache", "caches"}
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/folders", "/var/lib/apt/lists")


def check(context: Context) -> Iterator[Verdict]:
    """Like `git-discard`, it runs before the files are saved and again afterwards."""
    if not context.config.backup.max_mb or not any(map(destroys_files, context.reading.commands)):
        return
    files = context.shared(files_before)
    for path, state in unsaved(files, files.destroyed):
        if state.skipped in _REASONS and state.size != 0 and not _may_go(context, path, state):
            command = next(command for root, command in files.destroyed.items() if lies_in({root}, path))
            problem = f"destroys files that cannot be saved first: {state.path} {SKIP_REASONS[state.skipped]}"
            reason = (
                f"{finding(UNSAVED_FILES, command, problem)}\nMove them aside, and no question is needed. {IF_REFUSED}"
            )
            yield Verdict("ask", UNSAVED_FILES, reason, "data-loss", command=command)
            return


def _may_go(context: Context, path: str, state: State) -> bool:
    """The folders that lead to the project or the home folder do not count: they may well lie in /tmp or /build."""
    project, home = os.path.realpath(context.call.project), os.path.realpath(os.path.expanduser("~"))
    bases = [home] if is_too_wide(project) else [project, home]
    base = next((base for base in bases if base != "/" and lies_in({base}, path)), "")
    folder = path if state.kind == "folder" else os.path.dirname(path)
    if not _DISPOSABLE.isdisjoint(folder.removeprefix(base).lower().split("/")):
        return True
    temporary = {*_TEMPORARY, os.path.realpath(context.env.get("TMPDIR") or "/tmp")}
    return (not base and lies_in(temporary, path)) or _is_the_sessions_own(context, path)


def _is_the_sessions_own(context: Context, path: str) -> bool:
    """An old file that the session has only moved here is not."""
    with suppress(JournalError, UnicodeEncodeError):
        if time := creation_by_session(context.reader(), context.call.session, path_text(path)):
            return is_new(path, microseconds(parse_timestamp(time)))
    return False
