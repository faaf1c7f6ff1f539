"""The rules that a project adds."""

import os
from functools import lru_cache
from pathlib import Path

from audit.config.guard import UserRule
from audit.config.section import Section
from audit.system.text_files import read_text
from storage.errors import Failure

PROJECT_FILE = ".claude/audit.toml"

_MAX_PROJECT_BYTES = 64_000


class _ProjectFile(Section, frozen=True):
    rule: tuple[UserRule, ...] = ()


def project_rules(project: str) -> tuple[tuple[UserRule, ...], str | None]:
    """The rules that count, and what is wrong with the file, if anything is."""
    path = f"{project}/{PROJECT_FILE}"
    if not (os.access(path, os.F_OK) and os.path.isfile(path)):  # the first says "no" without an exception
        return (), None
    if os.path.getsize(path) > _MAX_PROJECT_BYTES:
        return (), f"{path} is larger than {_MAX_PROJECT_BYTES // 1000} kB, so its rules are ignored; shorten it"
    return _parse(read_text(path) or "", path)


@lru_cache(maxsize=8)
def _parse(text: str, path: str) -> tuple[tuple[UserRule, ...], str | None]:
    from audit.config.document import Document  # with the TOML parser

    try:
        document = Document(text.encode(), Path(path))
        tables = document.tables.pop("rule", [])
        ignored = [f"`{name}`" for name in document.tables]
        if isinstance(tables, list):
            rewrites = [table for table in tables if isinstance(table, dict) and table.get("action") == "rewrite"]
            if rewrites:
                ignored.append("a rewrite")
            tables = [table for table in tables if table not in rewrites]
        document.tables = {"rule": tables}
        rules = document.convert(_ProjectFile).rule
    except Failure as problem:
        return (), f"{problem} (the project's rules are ignored)"
    limit = f"{path} can only add rules that deny, ask or warn; ignored: {', '.join(ignored)}"
    return rules, limit if ignored else None
