"""The same checks on files on disk."""

import os
from collections.abc import Iterable, Iterator
from typing import get_args

from audit.code.model import CheckRun, Finding, Source
from audit.code.places import is_skipped
from audit.code.suite import MAX_BYTES, CodeCheck, Stage, checks_for, examine
from audit.system.text_files import read_text
from storage.errors import Failure


def covered_files(run: CheckRun, paths: Iterable[str]) -> dict[str, list[CodeCheck]]:
    files = (file for path in paths for file in _files(run, os.path.abspath(path)))
    planned = {file: [check for stage in get_args(Stage) for check in checks_for(run, file, stage)] for file in files}
    return {file: checks for file, checks in planned.items() if checks and os.path.isfile(file)}


def lint(run: CheckRun, path: str, checks: list[CodeCheck]) -> list[Finding]:
    if is_too_large(path):
        text, checks = "", [check for check in checks if check.stage == "linter"]
    elif (read := read_text(path)) is not None:
        text = read
    else:
        raise Failure(f"{path} cannot be read; check its permissions")
    findings = (finding for _, finding in examine(checks, Source(run, path, text), None))
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.line or 0)


def is_too_large(path: str) -> bool:
    return os.path.getsize(path) > MAX_BYTES


def _files(run: CheckRun, path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name != ".git" and not is_skipped(run, f"{folder}/{name}"))
        yield from (os.path.join(folder, name) for name in sorted(names))
