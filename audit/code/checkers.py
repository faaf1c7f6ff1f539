"""`[[checker]]`: any linter that the user names."""

import os
from collections.abc import Iterator

from audit.code.model import Finding, Source
from audit.code.places import checkers_for
from audit.config.code import Checker
from audit.system.programs import excerpt


def check(source: Source) -> Iterator[Finding]:
    for checker in checkers_for(source.run, source.path):
        if problem := _problem(checker, source):
            yield Finding(checker.id, None, problem)


def _problem(checker: Checker, source: Source) -> str | None:
    program = checker.command[0]
    argv = [os.path.expanduser(word).replace("{file}", source.path) for word in checker.command]
    try:
        outcome = source.run.start(argv, source.run.folder, checker.timeout).outcome()
    except OSError as error:
        return f"`{program}` could not be started ({error.strerror}). Install it, or correct its `[[checker]]`."
    if outcome.code is None:
        return f"`{program}` timed out after {checker.timeout:g} s, so the file is not checked. Run it by hand."
    return f"`{program}` exited with {outcome.code}:\n{excerpt(outcome) or '(no output)'}" if outcome.code else None
