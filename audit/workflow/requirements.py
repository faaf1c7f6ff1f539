"""`[[require]]`: a call, or a Stop, needs an earlier call that succeeded."""

import json
import re
from collections.abc import Iterator
from typing import Any

from audit.config.workflow import STOP, Requirement
from audit.guard.matching import matches_call
from audit.guard.messages import finding
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.workflow import evidence_index
from audit.workflow.evidence import Need, Sought, fields_as_recorded, is_absent
from audit.workflow.gate import may_block
from audit.workflow.groups import REQUIRE
from storage.reads import calls, edits

_MAX_SHOWN_CHARS = 200
_HIDDEN_STATUS = "A run does not count where a pipe, `||` or a later command hides its exit status."


def check(context: Context) -> Iterator[Verdict]:
    for requirement in context.config.require:
        if context.policy.is_on(REQUIRE.name, requirement.id) and is_unmet(context, requirement):
            yield objection(context, requirement, REQUIRE.name)


def is_unmet(context: Context, requirement: Requirement) -> bool:
    if not _holds_back(context, requirement):
        return False
    reader, place = context.reader(), _place(context, requirement)
    since = edits.last_change(reader, requirement.scope, place) if requirement.since_change else ""
    if since is None:  # no file has changed yet
        return False
    evidence_index.keep_up(context)
    values = [context.shared(fields_as_recorded).get(name) for name in requirement.fields]
    return not Need(requirement, context.assistants).is_met(reader, Sought(place, values, since), context.allow_seconds)


def objection(context: Context, requirement: Requirement, group: str, subject: str = "") -> Verdict:
    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _shown(context.call.fields[name]) if name in requirement.fields else placeholder[0]

    then = "finish" if requirement.before == STOP else "try again"
    advice = re.sub(
        r"\{(\w+)\}", value_of, requirement.message or f"Run that first, in a call of its own, then {then}."
    )
    if not requirement.unless_output and any(each.is_about_commands for each in requirement.needed):
        advice = f"{_HIDDEN_STATUS}\n{advice}"
    problem = f"needs {requirement.wanted()}, and there is none"
    lead = "Blocked: " if requirement.before == STOP and requirement.action == "deny" else ""
    reason = f"{lead}{finding(requirement.id, subject or requirement.held_back(), problem)}\n{advice}"
    return Verdict(requirement.action, requirement.id, reason, group)


def _holds_back(context: Context, requirement: Requirement) -> bool:
    call = context.call
    if isinstance(requirement.before, str):
        return call.moment == "stop" and may_block(context)
    return (
        call.moment == "before"
        and not any(is_absent(call.fields.get(name)) for name in requirement.fields)
        and matches_call(requirement.before, call, lambda: context.reading.reached)
    )


def _place(context: Context, requirement: Requirement) -> str:
    if requirement.scope == "project":
        return calls.project_of(context.reader(), context.call.session) or context.call.project
    return (context.call.session or "") if requirement.scope == "session" else ""


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:_MAX_SHOWN_CHARS]
