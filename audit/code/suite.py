"""Every code check, the files that it covers, and the one way in which they all run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from msgspec.structs import replace

from audit.code import checkers, python_pipeline
from audit.code.introduced import introduced
from audit.code.model import UNPARSED, CheckRun, Finding, Source
from audit.code.php import classes, layers, phpstan, routing, services, strict_types, syntax
from audit.code.places import checkers_for, is_skipped, really_covers
from audit.model.paths import covers

Stage = Literal["before", "after", "linter"]  # a linter is another program, and sees only the file on disk

MAX_BYTES = 1 << 20


def _is_php(_: CheckRun, path: str) -> bool:
    return path.endswith(".php")


def _is_php_and_trusted(run: CheckRun, path: str) -> bool:
    return _is_php(run, path) and any(really_covers(folder, path) for folder in run.config.php.phpstan_paths)


def _is_in_pipeline(run: CheckRun, path: str) -> bool:
    folders = run.config.python_pipeline.paths
    return path.endswith(".py") and any(covers(folder, path) or really_covers(folder, path) for folder in folders)


def _has_checker(run: CheckRun, path: str) -> bool:
    return bool(checkers_for(run, path))


class CodeCheck(NamedTuple):
    start: Callable[[Source], Iterable[Finding]]
    stage: Stage
    group: str
    rules: tuple[str, ...]  # none: the user names them
    covers: Callable[[CheckRun, str], bool]


# All start before the first is read, so `php -l` works while the checks above it do.
CODE_CHECKS = (
    CodeCheck(classes.check, "before", "php", ("php-class",), _is_php),
    CodeCheck(strict_types.check, "before", "php", ("H1",), _is_php),
    CodeCheck(layers.check, "before", "php", ("H2", "H3", "H4", "H5"), _is_php),
    CodeCheck(syntax.check, "before", "php", ("php-syntax",), _is_php),
    CodeCheck(python_pipeline.check, "before", "python-pipeline", ("PP1.1", "PP1.2"), _is_in_pipeline),
    CodeCheck(routing.check, "after", "php", ("php-route",), _is_php),
    CodeCheck(services.check, "after", "php", ("php-services",), _is_php),
    CodeCheck(phpstan.check, "linter", "php", ("phpstan",), _is_php_and_trusted),
    CodeCheck(checkers.check, "linter", "checker", (), _has_checker),
)


def checks_for(run: CheckRun, path: str, stage: Stage) -> list[CodeCheck]:
    checks = [
        check
        for check in CODE_CHECKS
        if check.stage == stage
        and check.covers(run, path)
        and (not check.rules or any(run.policy.is_on(check.group, rule) for rule in check.rules))
    ]
    return checks if checks and not is_skipped(run, path) else []


def examine(checks: Sequence[CodeCheck], source: Source, before: str | None) -> Iterator[tuple[str, Finding]]:
    """What `source` has and the text `before` had not, each finding with its group."""
    started = {}
    for check in checks:
        with _isolated(check, source.run):
            started[check] = check.start(source)
    for check, pending in started.items():
        with _isolated(check, source.run):
            findings = list(pending)
            if before and any(finding.trace in before for finding in _shown(check, source.run, findings)):
                earlier = list(check.start(replace(source, text=before)))
                findings = introduced(findings, earlier, source.text, before)
            yield from ((check.group, finding) for finding in _shown(check, source.run, findings))


def _shown(check: CodeCheck, run: CheckRun, findings: list[Finding]) -> list[Finding]:
    return [each for each in findings if each is not UNPARSED and run.policy.is_on(check.group, each.rule)]


@contextmanager
def _isolated(check: CodeCheck, run: CheckRun) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not run.fault:
            raise
        run.fault(check.start.__module__, error)
