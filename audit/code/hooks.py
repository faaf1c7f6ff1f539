"""The code checks around an editing call."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from audit.claude.edits import read_text, text_after, text_before
from audit.code.model import Finding, Run, Source
from audit.code.suite import MAX_BYTES, CodeCheck, Stage, checks_for, examine
from audit.hook.context import Hook
from audit.rules.model import Verdict

_MAX_SHOWN = 10
_BYTES_PER_SECOND = 50_000  # on a busy machine, with the old text checked as well


def judge_before(hook: Hook) -> Iterator[Verdict]:
    run, path, checks = _plan(hook, "before")
    if checks and _is_small(hook, path):
        before = read_text(path)
        yield from _judge(hook, checks, run, path, text_after(hook.message, before), before)


def judge_after(hook: Hook) -> Iterator[Verdict]:
    run, path, checks = _plan(hook, "after")
    if checks and _is_small(hook, path) and (text := read_text(path)):
        yield from _judge(hook, checks, run, path, text, text_before(hook.message, text))


def run_linters(hook: Hook) -> Iterator[Verdict]:
    run, path, checks = _plan(hook, "linter")
    if checks and os.path.isfile(path):
        yield from _verdicts(path, examine(checks, Source(run, path, ""), None), may_deny=False)


def _plan(hook: Hook, stage: Stage) -> tuple[Run, str, list[CodeCheck]]:
    run = Run(hook.config, hook.env, hook.message.project, hook.allow_seconds, hook.fault)
    path = hook.message.edited_path
    return run, path or "", checks_for(run, path, stage) if path and "\0" not in path else []


def _is_small(hook: Hook, path: str) -> bool:
    return not os.path.isfile(path) or _is_within_limit(hook, path, os.path.getsize(path))


def _is_within_limit(hook: Hook, path: str, size: int) -> bool:
    if size > MAX_BYTES and hook.message.event == "PreToolUse":
        hook.tell(f"{path} is larger than {MAX_BYTES >> 20} MB, so its code was not checked")
    return size <= MAX_BYTES


def _judge(
    hook: Hook, checks: list[CodeCheck], run: Run, path: str, text: str | None, before: str | None
) -> Iterator[Verdict]:
    if text is not None and _is_within_limit(hook, path, len(text)):
        if len(text) > _BYTES_PER_SECOND:
            hook.allow_seconds(3 + len(text) / _BYTES_PER_SECOND)
        found = examine(checks, Source(run, path, text), before)
        yield from _verdicts(path, found, may_deny=hook.message.event == "PreToolUse")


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
