"""Judging the recorded shell commands again."""

import re
from collections.abc import Iterable, Iterator

import orjson
from msgspec.structs import replace

from audit.claude.message import SHELL_TOOLS
from audit.hook.context import Hook
from audit.rules import catalog
from audit.rules.judge import skipped
from audit.rules.trial import Trial, decision_of
from storage.clock import parse_timestamp
from storage.errors import JournalError
from storage.reader import Reader, Row

_SHELL_CALLS = f"FROM calls JOIN contents ON digest = request_digest WHERE tool_name IN {tuple(sorted(SHELL_TOOLS))}"
_SAID = "SELECT decision, rule, observed FROM verdicts WHERE call_id = ? AND event = 'PreToolUse' ORDER BY id"
_CUT = r"\.\.\. \[TRUNCATED-[0-9a-f]{8}\]\Z"
_NO_PAST = "it reads the journal, whose state at that time is gone; its recorded verdicts count as unchanged"

Said = tuple[str, str, bool]  # decision, rule, whether it was only observed


class _PastHook(Hook):
    def reader(self) -> Reader:
        raise JournalError(_NO_PAST)


def shell_calls(reader: Reader) -> tuple[Iterator[Row], int]:
    """With their number. Erased ones are not among them."""
    rows = reader.rows(f"SELECT id, timestamp, session_id, project, cwd, data {_SHELL_CALLS} ORDER BY id")
    return rows, reader.value(f"SELECT COUNT(*) {_SHELL_CALLS}")


def changes(calls: Iterable[Row], reader: Reader, trial: Trial, cut: list[int]) -> Iterator[Row]:
    """`cut` gets the ids of the commands that were not recorded in full, and so cannot be judged."""
    for call in calls:
        payload = orjson.loads(call["data"]) | {"cwd": call["cwd"], "session_id": call["session_id"]}
        command = payload["tool_input"].get("command") if isinstance(payload["tool_input"], dict) else None
        if not isinstance(command, str):
            continue
        if re.search(_CUT, command[-30:]):
            cut.append(call["id"])
            continue
        then = replace(trial, kind=_PastHook, env={**trial.env, "CLAUDE_PROJECT_DIR": call["project"] or ""})
        outcome = then.of_payload(payload, int(parse_timestamp(call["timestamp"]).timestamp() * 1e6))
        not_judged = _rules_not_judged(outcome.hook)
        was: list[Said] = [said for said in reader.tuples(_SAID, (call["id"],)) if said[1] not in not_judged]
        now: list[Said] = [(verdict.decision, verdict.rule, verdict.observed) for verdict in outcome.verdicts]
        if _label(was) != _label(now):
            row = {"id": call["id"], "timestamp": call["timestamp"], "command": command}
            yield row | {"was": _label(was), "now": _label(now), "rule": (now or was)[0][1]}


def _rules_not_judged(hook: Hook) -> set[str]:
    if not hook.notices:
        return set()
    checks = [check for check in catalog.CHECKS if skipped(check, JournalError(_NO_PAST)) in hook.notices]
    names = {name for check in checks for name in check.groups}
    return {rule for group in catalog.GROUPS if group.name in names for rule in group.rules(hook.config)}


def _label(said: list[Said]) -> str:
    return decision_of([f"{decision} (observed)" if observed else decision for decision, _, observed in said])
