"""The verdicts of the code checks on the files that a call edits."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from audit.code.model import CheckRun, Finding, Source
from audit.code.suite import MAX_BYTES, CodeCheck, Stage, checks_for, examine
from audit.model.actions import FileEdit
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.system.text_files import read_text

_MAX_SHOWN = 10
_BYTES_PER_SECOND = 50_000  # on a busy machine, with the old text checked as well


def verdicts_at(stage: Stage, context: Context) -> Iterator[Verdict]:
    run = CheckRun(
        context.config, context.policy, context.env, context.call.project, context.allow_seconds, context.fault
    )
    for edit in context.call.edits:
        if "\0" not in edit.path and not edit.is_removed and (checks := checks_for(run, edit.path, stage)):
            yield from _on_file(stage, context, run, edit, checks)


def _on_file(
    stage: Stage, context: Context, run: CheckRun, edit: FileEdit, checks: list[CodeCheck]
) -> Iterator[Verdict]:
    path = edit.path
    if stage == "linter":
        if os.path.isfile(path):
            yield from _verdicts(path, examine(checks, Source(run, path, ""), None), may_deny=False)
    elif _is_small(context, path):
        on_disk = read_text(path)
        if stage == "before":
            yield from _judge(context, checks, run, path, edit.text_after(on_disk), on_disk)
        elif on_disk:
            yield from _judge(context, checks, run, path, on_disk, edit.text_before(on_disk))


def _is_small(context: Context, path: str) -> bool:
    return not os.path.isfile(path) or _is_within_limit(context, path, os.path.getsize(path))


def _is_within_limit(context: Context, path: str, size: int) -> bool:
    if size > MAX_BYTES and context.call.moment == "before":
        context.tell(f"{path} is larger than {MAX_BYTES >> 20} MB, so its code was not checked")
    return size <= MAX_BYTES


def _judge(
    context: Context, checks: list[CodeCheck], run: CheckRun, path: str, text: str | None, before: str | None
) -> Iterator[Verdict]:
    if text is not None and _is_within_limit(context, path, len(text)):
        if len(text) > _BYTES_PER_SECOND:
            context.allow_seconds(3 + len(text) / _BYTES_PER_SECOND)
        found = examine(checks, Source(run, path, text), before)
        yield from _verdicts(path, found, may_deny=context.call.moment == "before")


def _verdicts(path: str, found: Iterable[tuple[str, Finding]], *, may_deny: bool) -> Iterator[Verdict]:
    """One for each rule, a syntax error first."""
    by_rule: dict[tuple[str, str, bool], list[Finding]] = defaultdict(list)
    for group, finding in sorted(found, key=lambda pair: (-pair[1].breaks, pair[1].line or 0)):
        by_rule[group, finding.rule, may_deny and finding.decision == "deny"].append(finding)
    for (group, rule, denies), findings in by_rule.items():
        heading = f"{path} was not changed ({rule}):" if denies else f"{path} needs attention ({rule}):"
        yield Verdict("deny" if denies else "warn", rule, "\n".join([heading, *_listed(findings)]), group)


def _listed(findings: list[Finding]) -> Iterator[str]:
    lines_by_text: dict[str, dict[int | None, None]] = defaultdict(dict)
    for finding in findings:
        lines_by_text[finding.text][finding.line] = None
    for text, lines in list(lines_by_text.items())[:_MAX_SHOWN]:
        first, *others = lines
        also = f" Also in line {', '.join(map(str, others[:_MAX_SHOWN]))}." if others else ""
        yield f"- line {first}: {text}{also}" if first else f"- {text}"
    if len(lines_by_text) > _MAX_SHOWN:
        yield f"- and {len(lines_by_text) - _MAX_SHOWN} more"
