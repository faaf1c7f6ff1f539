"""The long campaign: 1,000 kills of launchers and worker under 16 sessions. tests/faults has the other faults."""

import os

from benchmarks.timing import show
from tests.support.faults import Sessions, kill_at_random


def run(machine):
    with Sessions(machine, 16).running() as sessions:
        kills = kill_at_random(sessions, 1000, seed=int(os.environ.get("SEED", "1")))
    lost, doubled = sessions.lost_and_doubled()
    show("kills", kills.total(), "", note=", ".join(f"{victim} {count}" for victim, count in kills.most_common()))
    show("answered hooks", len(sessions.answered), "")
    show("answers with a message for the user", sessions.notices.total(), "", note=" ".join(sessions.notices)[:200])
    show("lost events", len(lost), "", at_most=0)
    show("doubled events", len(doubled), "", at_most=0)
    show("flaws that `audit verify` finds", machine.audit("verify", code=None).returncode, "", at_most=0)
