"""1,000 kills of launchers, worker and jobs under 16 sessions, with everything on."""

import os

from benchmarks.timing import show
from tests.support.faults import kill_at_random
from tests.support.reckoning import everything_on, flaws, repeated_alerts
from tests.support.servers import Database, running
from tests.support.sessions import Sessions


def run(machine):
    with running("mariadb") as server, everything_on(machine, database := Database(server)) as receiver:
        with Sessions(machine, 16).running() as sessions:
            kills = kill_at_random(sessions, 1000, seed=int(os.environ.get("SEED", "1")))
        show_outcome(kills, sessions, database, receiver)


def show_outcome(kills, sessions, database, receiver):
    show("kills", kills.total(), "", note=", ".join(f"{victim} {count}" for victim, count in kills.most_common()))
    show("answered hooks", len(sessions.answered), "")
    show("answers with a message for the user", sessions.notices.total(), "", note=" ".join(sessions.notices)[:200])
    show("files written by whole calls", len(sessions.written), "")
    show("denials", len(sessions.denials), "")
    for kind, examples in flaws(sessions, database, receiver).items():
        show(kind, len(examples), "", at_most=0, note=" ".join(map(str, examples))[:200])
    show("alerts that were sent again", repeated_alerts(receiver), "")
    show("rows compared with the server's", len(sessions.machine.rows()), "")
