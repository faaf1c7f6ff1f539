"""Telling the findings that an edit brings from those that the file had."""

import re
from collections import Counter
from collections.abc import Sequence

from audit.code.model import Breaks, Finding
from audit.files.excerpts import shared_start


def introduced(now: Sequence[Finding], earlier: Sequence[Finding], text: str, before: str) -> list[Finding]:
    """A finding that only moved is old. Of several equal ones, those in the changed lines are the new ones."""
    lines, old_lines = ([line.strip() for line in each.split("\n")] for each in (text, before))
    span, known = _changed_span(lines, old_lines), set(old_lines)

    def novelty(finding: Finding) -> int:
        """0 outside the stretch that changed, 1 for an old line inside it, 2 for a new line."""
        if finding.line is None or finding.line not in span:
            return 0
        return 1 if lines[finding.line - 1] in known else 2

    broken = max((finding.breaks for finding in earlier), default=Breaks.NOTHING)
    unmatched, new = Counter(map(_identity, earlier)), []
    for finding in sorted(now, key=novelty):
        if unmatched[_identity(finding)]:
            unmatched[_identity(finding)] -= 1
        elif not broken or finding.breaks > broken or novelty(finding) == 2:
            new.append(finding)
    return new


def _identity(finding: Finding) -> tuple[str, str]:
    return finding.rule, re.sub(r"(?<=line )\d+", "", finding.text)


def _changed_span(lines: list[str], old_lines: list[str]) -> range:
    head = shared_start(lines, old_lines)
    tail = shared_start(lines[head:][::-1], old_lines[head:][::-1])
    return range(head + 1, len(lines) - tail + 1)
