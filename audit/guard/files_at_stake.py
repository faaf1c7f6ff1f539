"""Where a call enters the rules that look at the files that it would destroy. Few do, so those are loaded late."""

import os
import stat
from collections.abc import Iterator

from audit.config.files import MEGABYTE
from audit.model.command import Glob, is_known
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.effects import effects_of
from audit.shell.git import GitCall


def check_discards(context: Context) -> Iterator[Verdict]:
    calls = (GitCall.of(each) for each in context.reading.commands if each.program == "git" and each.is_local)
    if any(call.may_discard() for call in calls):
        from audit.guard import git_discard

        yield from git_discard.check(context)


def check_discards_once_saved(context: Context) -> Iterator[Verdict]:
    """Again, now that the disk has had its say."""
    return check_discards(context)


def foresee_unsaved(context: Context) -> Iterator[Verdict]:
    """Before the files are saved, only a folder or a large file can be in doubt, and most calls name neither."""
    max_bytes = context.config.backup.max_mb * MEGABYTE
    for command in context.reading.commands:
        if not command.is_local:
            continue
        for effect in effects_of(command):
            if isinstance(effect.word, Glob) or _may_be_large(command.path(effect.word), max_bytes):
                from audit.guard import unsaved_files

                return unsaved_files.check(context)
    return iter(())


def _may_be_large(path: str, max_bytes: float) -> bool:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return not is_known(path)
    return not stat.S_ISREG(found.st_mode) or found.st_size > max_bytes
