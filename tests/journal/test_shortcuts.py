"""A listing or an export finds the same rows, whichever shortcut it takes."""

import json
import random
from contextlib import closing

import pytest

from audit.app.listing import Listing
from storage import schema
from storage.event import NewEvent
from storage.filters import Filters
from storage.journal import Journal
from storage.reads import shortcuts
from storage.reads.history import History

_HOUR_US = 3600 * 10**6
CHOICES = {
    "tool": {"Bash": 30, "Edit": 10, "Rare": 1, "Never": 0},
    "status": {"completed": 30, "failed": 5, "rejected": 1, "abandoned": 0},
    "project": {"/shop": 20, "/blog": 1, "/none": 0},
    "target": {"web1": 10, "web2": 10, "db1": 1, "none": 0},
}


def _pick(rng, name):
    return rng.choices(list(CHOICES[name]), CHOICES[name].values())[0]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The history, and what each of its calls was given, oldest first."""
    rng, calls, events = random.Random(1), [], []
    for number in range(400):
        given = {name: _pick(rng, name) for name in CHOICES} | {"id": f"t{number}"}
        call = {"stage": "request", "kind": "run", "targets": [given["target"]]} | given
        session = rng.choice([None, "", given["project"], f"{given['project']}{number // 50}"])
        facts = {"session": session, "project": given["project"], "calls": [call]}
        events.append(NewEvent("PreToolUse", facts, time_us=number * 5 * _HOUR_US))
        calls.append(given)
    with closing(Journal(tmp_path_factory.mktemp("shortcuts") / "journal.db")) as journal:
        schema.create(journal)
        journal.append_all(events)
        yield History(journal.reader()), calls


@pytest.mark.parametrize("few", [1, 20, 1000])
def test_a_listing_has_the_nearest_rows_that_match(recorded, monkeypatch, few):
    monkeypatch.setattr(shortcuts, "_FEW_IDS", few)
    monkeypatch.setattr(shortcuts, "_FEW_ON_THEIR_DAYS", few)
    (history, calls), rng = recorded, random.Random(few)
    for _ in range(200):
        asked = {name: rng.choice(list(CHOICES[name])) for name in rng.sample(list(CHOICES), rng.randint(1, 2))}
        matching = [call["id"] for call in calls if asked.items() <= call.items()]
        target, oldest_first = asked.pop("target", None), rng.choice([True, False])
        rows = Listing(Filters(**asked), 7, target).nearest(history, oldest_first=oldest_first)
        assert [row["tool_use_id"] for row in rows] == (matching if oldest_first else matching[::-1])[:7]


def test_an_export_since_a_time_finds_the_new_events_among_old_ones(new_machine):
    machine, new = new_machine().install(), {3, 700, 701, 1900}
    with closing(Journal(machine.journal)) as journal:
        journal.append_all(NewEvent("Stop", event_id=f"e{n}", time_us=2**52 if n in new else n) for n in range(2000))
    asked = ("export", "--since", "2100-01-01", "--cursor", machine.root / "cursor")
    lines = machine.audit(*asked).stdout.splitlines()
    assert [json.loads(line)["event_id"] for line in lines] == [f"e{n}" for n in sorted(new)]
    assert machine.audit("export", "--cursor", machine.root / "cursor").stdout == ""
