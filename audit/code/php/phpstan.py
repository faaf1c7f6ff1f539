"""phpstan: the project's own PHPStan, which executes the project's code."""

import os
import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from audit.code.model import Finding, Source
from audit.code.php.composer import project_of
from audit.system.programs import Finished, excerpt

RULE = "phpstan"


class Problem(Struct):
    message: str
    line: int | None = None


class FileReport(Struct):
    messages: list[Problem]


class Report(Struct):
    files: dict[str, FileReport] | list[None]  # PHP writes an empty object as `[]`
    errors: list[str] = []


def check(source: Source) -> Iterator[Finding]:
    php, path = source.run.config.php, os.path.realpath(source.path)  # it is the real place that the user trusts
    project = project_of(replace(source, path=path))
    program = os.path.join(project.vendor, "bin/phpstan")
    if not os.path.isfile(f"{project.root}/composer.json") or not os.path.isfile(program):
        return
    argv = [program, "analyse", "--error-format=json", "--no-progress", path]
    try:
        outcome = source.run.start(argv, project.root, php.phpstan_timeout).outcome()
    except OSError as error:
        yield Finding(RULE, None, f"{program} could not be started ({error.strerror}). Run `composer install`.")
        return
    if outcome.code is None:
        yield Finding(RULE, None, f"PHPStan timed out after {php.phpstan_timeout:g} s. Run it by hand.")
    elif outcome.code and not _is_excluded(outcome):
        yield from _findings(outcome)


def _is_excluded(outcome: Finished) -> bool:
    """By the project's `excludePaths`, which PHPStan 2 answers with an error."""
    return "No files found to analyse" in outcome.out + outcome.err


def _findings(outcome: Finished) -> list[Finding]:
    start = re.search(r'\{\s*"(?:totals|files)"', outcome.out)  # PHP may print notices first
    try:
        report = msgspec.json.decode(outcome.out[start.start() :] if start else "", type=Report)
    except msgspec.MsgspecError:
        return [Finding(RULE, None, f"PHPStan exited with {outcome.code} and no report:\n{excerpt(outcome)}")]
    files = report.files.values() if isinstance(report.files, dict) else ()
    problems = [*map(Problem, report.errors), *(problem for file in files for problem in file.messages)]
    return [Finding(RULE, problem.line, problem.message) for problem in problems]
