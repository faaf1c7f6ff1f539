"""php-syntax."""

import re
from collections.abc import Iterator

from audit.code.model import Finding, Source
from audit.code.php import interpreter
from audit.code.php.composer import project_of
from audit.code.php.tree import parse, text_of
from audit.code.programs import Program

_ERROR = re.compile(r"(?:Parse|Fatal) error: +(.*?) in Standard input code on line (\d+)$", re.DOTALL | re.MULTILINE)
_BOM_ADVICE = "The file starts with a byte-order mark, which PHP takes for output. Save it without one."


def check(source: Source) -> Iterator[Finding]:
    program = interpreter.start(source.run, ["-l"], source.text.encode(errors="replace"))
    return _by_php(source, program) if program else _by_parser(source)


def _by_php(source: Source, program: Program) -> Iterator[Finding]:
    outcome = program.outcome()
    error = _ERROR.search(f"{outcome.err}\n{outcome.out}")
    if outcome.code == 0:
        return
    if not error:  # PHP itself is out of order
        yield from _by_parser(source)
        return
    problem, line = re.sub(r"Standard input code(?::| on line )", "line ", error[1])[:500], int(error[2])
    if needed := _newer_version_needed(source):
        advice = f"The project needs PHP {needed}, which may accept it; `[php] binary` chooses the PHP that checks."
        yield Finding("php-syntax", line, f"{problem}. {advice}", "warn", is_syntax=True)
    else:
        is_bom = source.text.startswith("\ufeff") and "very first statement" in problem
        advice = _BOM_ADVICE if is_bom else "Correct it, so that the whole file is valid after this one call."
        yield Finding("php-syntax", line, f"{problem}. {advice}", is_syntax=True)


def _newer_version_needed(source: Source) -> str | None:
    """The project's oldest PHP, if this machine's is older still and the parser has no objection."""
    versions = re.findall(r"(?<![\d.])(\d{1,3})(?:\.(\d{1,3}))?", str(project_of(source).requires.get("php", "")))
    if not versions or parse(source.text).root.has_error:
        return None
    oldest = min((int(major), int(minor or 0)) for major, minor in versions)
    return "{}.{}".format(*oldest) if () < interpreter.installed(source.run).version < oldest else None


def _by_parser(source: Source) -> Iterator[Finding]:
    tree = parse(source.text)
    if not tree.errors:
        return
    node = min(tree.errors, key=lambda error: error.end_byte)
    near = text_of(node).partition("\n")[0][:40]
    problem = f"syntax error, `{node.type}` is missing" if node.is_missing else f"syntax error at `{near}`"
    yield Finding(
        "php-syntax", tree.line(node), f"{problem}. Correct it; PHP itself could not be asked.", is_syntax=True
    )
