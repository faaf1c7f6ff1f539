"""Judging the recorded shell commands again."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from audit.app.catalogue import CATALOGUE
from audit.app.trial import Trial, decision_of
from audit.assistants.registry import assistant_named
from audit.config.schema import Config
from audit.model.call import Call
from audit.redact.truncation import was_cut
from audit.system.home import Home
from storage.clock import microseconds, parse_timestamp
from storage.journal import Journal
from storage.parallel import in_parallel
from storage.reader import Reader, Row
from storage.reads import calls, verdicts
from storage.reads.calls import RecordedCall
from storage.reads.verdicts import Said

_BATCH_IDS = 2000


class Replay(Struct):
    commands: int = 0
    changes: list[Row] = []
    cut: list[int] = []  # the ids of the commands that were not recorded in full, and so cannot be judged
    notices: dict[str, None] = {}

    def extend(self, later: "Replay") -> None:
        self.commands += later.commands
        self.changes += later.changes
        self.cut += later.cut
        self.notices |= later.notices


Track = Callable[[Iterable[Replay], str, int], Iterable[Replay]]


def replay(home: Home, config: Config, last_id: int, track: Track) -> Replay:
    batches = [range(first, first + _BATCH_IDS) for first in range(1, last_id + 1, _BATCH_IDS)]
    whole, journal = Replay(), Journal(home.journal)
    job = partial(_replayed, journal, Trial(config, home, journal, dict(os.environ)))
    with in_parallel(job, batches, Replay) as parts:
        for part in track(parts.in_order, "Judging", len(batches)):
            whole.extend(part)
    return whole


def _replayed(journal: Journal, trial: Trial, ids: range) -> Replay:
    part = Replay(notices=trial.notices)
    with closing(journal), closing(Reader.open(journal.path)) as reader:
        said = verdicts.before_calls(reader, ids)
        for recorded in calls.shell_calls(reader, ids):
            part.commands += 1
            call = _about_to_run(recorded)
            if call.command and was_cut(call.command):
                part.cut.append(recorded.id)
            elif call.command and (change := _change(recorded, call, said.get(recorded.id, []), trial)):
                part.changes.append(change)
    return part


def _change(recorded: RecordedCall, call: Call, said: list[Said], trial: Trial) -> Row | None:
    outcome = trial.of_past_call(call, microseconds(parse_timestamp(recorded.timestamp)))
    if not (said or outcome.verdicts):
        return None
    skipped = (group for group in CATALOGUE.groups if group.name in outcome.context.outbox.skipped_groups)
    not_judged = {rule for group in skipped for rule in group.rules(trial.config)}
    was = [each for each in said if each.rule not in not_judged]
    now = [Said(verdict.decision, verdict.rule, verdict.observed) for verdict in outcome.verdicts]
    if _label(was) == _label(now):
        return None
    row = {"id": recorded.id, "timestamp": recorded.timestamp, "command": call.command}
    return row | {"was": _label(was), "now": _label(now), "rule": (now or was)[0].rule}


def _about_to_run(recorded: RecordedCall) -> Call:
    cwd, assistant = recorded.cwd or recorded.project or "/", assistant_named(recorded.assistant)
    call = assistant.recorded_call("before", recorded.tool, recorded.input, cwd, recorded.project or cwd)
    return replace(call, session=recorded.session)


def _label(said: list[Said]) -> str:
    return decision_of([f"{each.decision} (observed)" if each.observed else each.decision for each in said])
