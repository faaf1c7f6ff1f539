"""200 kills of the jobs that ship, their connection and their server, while four assistants work with everything on."""

from contextlib import closing

from benchmarks.bench_faults import show_outcome
from tests.support.machine import Machine
from tests.support.outages import kill_while_shipping
from tests.support.reckoning import everything_on
from tests.support.servers import Database, running
from tests.support.sessions import Sessions

KILLS = {"mariadb": 140, "mysql": 60}  # MySQL takes seconds to start again


def run(machine):
    for seed, (kind, kills) in enumerate(KILLS.items()):
        print(f"on {kind}")
        with running(kind) as server, closing(Machine(machine.root / kind).install()) as own:
            campaign(own, Database(server), kills, seed)


def campaign(machine, database, kills, seed):
    with everything_on(machine, database) as receiver:
        with Sessions(machine, 4, pause=2).running() as sessions:
            hits = kill_while_shipping(machine, database, kills, seed)
        show_outcome(hits, sessions, database, receiver)
