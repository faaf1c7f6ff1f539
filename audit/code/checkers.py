"""`[[checker]]`: any linter that the user names."""

from collections.abc import Iterator

from audit.code.model import Finding, Source
from audit.code.programs import Program, excerpt
from audit.code.settings import Checker
from audit.config.section import covers, expand


def check(source: Source) -> Iterator[Finding]:
    config = source.run.config
    for checker in config.checker:
        is_wanted = covers(checker.path, source.path) and config.policy.is_on("checker", checker.id)
        if is_wanted and (problem := _problem(checker, source)):
            yield Finding(checker.id, None, problem)


def _problem(checker: Checker, source: Source) -> str | None:
    program, *arguments = checker.command
    argv = [expand(program) if program.startswith("~") else program]
    argv += [argument.replace("{file}", source.path) for argument in arguments]
    try:
        outcome = Program(source.run, argv, source.run.folder, checker.timeout).outcome()
    except OSError as error:
        return f"`{program}` could not be started ({error.strerror}). Install it, or correct its `[[checker]]`."
    if outcome.code is None:
        return f"`{program}` timed out after {checker.timeout:g} s, so the file is not checked. Run it by hand."
    return f"`{program}` exited with {outcome.code}:\n{excerpt(outcome) or '(no output)'}" if outcome.code else None
