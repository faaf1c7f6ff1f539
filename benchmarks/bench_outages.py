"""200 kills of the sync job, its connection and its server, while hooks write. Afterwards all must agree and verify."""

from benchmarks.timing import show
from tests.support.outages import campaign
from tests.support.servers import Database, running

KILLS = {"mariadb": 140, "mysql": 60}  # MySQL takes seconds to start again


def run(machine):
    for seed, (kind, kills) in enumerate(KILLS.items()):
        with running(kind) as server:
            database = Database(server)
            machine.env["AUDIT_SERVER_URL"] = database.url
            hits = campaign(machine, database, kills, seed)
        note = ", ".join(f"{victim} {count}" for victim, count in hits.items())
        show(f"{kind}: kills, with nothing lost or doubled", hits.total(), "", note=note)
    show("rows compared", len(machine.rows()), "")
