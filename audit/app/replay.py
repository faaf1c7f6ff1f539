"""Judging the recorded shell commands again."""

from collections.abc import Iterable, Iterator

from audit.app.checks import RULEBOOK
from audit.app.trial import Trial, decision_of
from audit.assistants.registry import assistant_named
from audit.model.call import Call
from audit.redact.truncation import was_cut
from storage.clock import microseconds, parse_timestamp
from storage.reader import Reader, Row
from storage.reads import verdicts
from storage.reads.calls import RecordedCall
from storage.reads.verdicts import Said


def changes(calls: Iterable[RecordedCall], reader: Reader, trial: Trial, cut: list[int]) -> Iterator[Row]:
    """`cut` gets the ids of the commands that were not recorded in full, and so cannot be judged."""
    for recorded in calls:
        call = _about_to_run(recorded)
        if not call.command:
            continue
        if was_cut(call.command):
            cut.append(recorded.id)
            continue
        outcome = trial.of_call(call, microseconds(parse_timestamp(recorded.timestamp)), is_replay=True)
        skipped = (group for group in RULEBOOK.groups if group.name in outcome.context.outbox.skipped_groups)
        not_judged = {rule for group in skipped for rule in group.rules(trial.config)}
        was = [said for said in verdicts.before_call(reader, recorded.id) if said.rule not in not_judged]
        now = [Said(verdict.decision, verdict.rule, verdict.observed) for verdict in outcome.verdicts]
        if _label(was) != _label(now):
            row = {"id": recorded.id, "timestamp": recorded.timestamp, "command": call.command}
            yield row | {"was": _label(was), "now": _label(now), "rule": (now or was)[0].rule}


def _about_to_run(recorded: RecordedCall) -> Call:
    cwd, given = recorded.cwd or recorded.project or "/", recorded.input
    wire = assistant_named(recorded.assistant).wire
    action = wire.action_of(recorded.tool, given, cwd)
    return Call(
        assistant=recorded.assistant,
        moment="before",
        cwd=cwd,
        project=recorded.project or cwd,
        session=recorded.session,
        tool=recorded.tool,
        input=given if isinstance(given, dict) else {},
        action=action,
        guises=wire.guises_of(recorded.tool, given, action),
    )


def _label(said: list[Said]) -> str:
    return decision_of([f"{each.decision} (observed)" if each.observed else each.decision for each in said])
