"""`[[require]]`: a call, or a Stop, needs an earlier call that succeeded."""

import json
import re
from collections.abc import Iterator
from typing import Any

from audit.guard.matching import matches_call
from audit.guard.messages import finding
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.shell.reader import read_call
from audit.workflow import indexing
from audit.workflow.catalog import REQUIRE
from audit.workflow.evidence import Need, Sought, as_recorded, is_absent
from audit.workflow.gate import may_block
from audit.workflow.settings import STOP, Requirement

_MAX_SHOWN_CHARS = 200

_PROJECT = "SELECT project FROM sessions WHERE session_id = ?"
_LAST_CHANGE = "SELECT timestamp FROM last_changes WHERE scope = ? AND place = ?"


def check(hook: Hook) -> Iterator[Verdict]:
    for requirement in hook.config.require:
        if hook.config.policy.is_on(REQUIRE, requirement.id) and is_unmet(hook, requirement):
            yield objection(hook, requirement, REQUIRE)


def is_unmet(hook: Hook, requirement: Requirement) -> bool:
    if not _holds_back(hook, requirement):
        return False
    reader, place = hook.reader(), _place(hook, requirement)
    since = reader.value(_LAST_CHANGE, (requirement.scope, place)) if requirement.since_change else ""
    if since is None:  # no file has changed yet
        return False
    indexing.keep_up(hook)
    values = [hook.shared(as_recorded).get(name) for name in requirement.fields]
    return not Need(requirement).is_met(reader, Sought(place, values, since), hook.allow_seconds)


def objection(hook: Hook, requirement: Requirement, group: str, subject: str = "") -> Verdict:
    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _shown(hook.message.input[name]) if name in requirement.fields else placeholder[0]

    then = "finish" if requirement.before == STOP else "try again"
    advice = re.sub(
        r"\{(\w+)\}", value_of, requirement.message or f"Run that first, in a call of its own, then {then}."
    )
    problem = f"needs {requirement.wanted()}, and there is none"
    lead = "Blocked: " if requirement.before == STOP and requirement.action == "deny" else ""
    reason = f"{lead}{finding(requirement.id, subject or requirement.held_back(), problem)}\n{advice}"
    return Verdict(requirement.action, requirement.id, reason, group)


def _holds_back(hook: Hook, requirement: Requirement) -> bool:
    message = hook.message
    if isinstance(requirement.before, str):
        return message.event == STOP and may_block(hook)
    return (
        message.event != STOP
        and not any(is_absent(message.input.get(name)) for name in requirement.fields)
        and matches_call(requirement.before, message, lambda: hook.shared(read_call).commands)
    )


def _place(hook: Hook, requirement: Requirement) -> str:
    if requirement.scope == "project":
        return hook.reader().value(_PROJECT, (hook.message.session,)) or hook.message.project
    return (hook.message.session or "") if requirement.scope == "session" else ""


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:_MAX_SHOWN_CHARS]
