"""php-syntax."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from audit.code.model import Breaks, Finding, Source
from audit.code.php import interpreter
from audit.code.php.composer import project_of
from audit.code.php.tree import parse, text_of
from audit.system.programs import Program

_ERROR = re.compile(r"(Parse|Fatal) error: +(.*?) in Standard input code on line (\d+)$", re.DOTALL | re.MULTILINE)
_BOM = "PHP takes the file's byte-order mark for output, which must not come before this statement. Remove the mark."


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
    problem, line = re.sub(r"Standard input code(?::| on line )", "line ", error[2])[:500], int(error[3])
    breaks = Breaks.PARSING if error[1] == "Parse" else Breaks.COMPILING
    if source.text.startswith("\ufeff") and "very first statement" in problem:
        yield Finding("php-syntax", line, _BOM)
        yield from check(replace(source, text=source.text.lstrip("\ufeff")))
    elif needed := _newer_version_needed(source):
        advice = f"The project needs PHP {needed}, which may accept it; `[php] binary` chooses the PHP that checks."
        yield Finding("php-syntax", line, f"{problem}. {advice}", "warn", breaks)
    else:
        advice = "Correct it, so that the whole file is valid after this one call."
        yield Finding("php-syntax", line, f"{problem}. {advice}", breaks=breaks)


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
        "php-syntax", tree.line(node), f"{problem}. Correct it; PHP itself could not be asked.", breaks=Breaks.PARSING
    )
