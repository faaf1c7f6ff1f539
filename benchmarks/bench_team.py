"""500 enrolled machines on one MariaDB. A few processes stand in for them, with a connection for each round."""

import random
import statistics
import time
from contextlib import closing
from multiprocessing import get_context
from types import SimpleNamespace

from benchmarks.timing import command, show
from storage.journal import Journal
from storage.reader import Reader
from storage.schema import create
from storage.server import machines
from storage.server.address import parse_url
from storage.server.connection import connected
from storage.server.sync import Sync
from tests.support.outages import add_calls
from tests.support.servers import Database, running

MACHINES, PROCESSES, BACKLOG = 500, 4, 20
SECONDS, SECONDS_BETWEEN_CALLS = 30, 60  # of one machine


def run(administrator):
    with running("mariadb") as server:
        database = Database(server)
        url = administrator.env["AUDIT_SERVER_URL"] = database.administrator()
        administrator.audit("server", "upgrade")
        with connected(parse_url(url, ""), "write") as connection:
            team = [
                SimpleNamespace(
                    address=machines.enroll(connection, f"m{at}", [], None),
                    journal=administrator.root / f"m{at}/journal.db",
                    project="/srv/shop",
                )
                for at in range(MACHINES)
            ]
        with get_context("fork").Pool(PROCESSES) as pool:
            pool.map(prepare, team)
            started = time.monotonic()
            pool.map(ship, team)
            rate = MACHINES * BACKLOG / (time.monotonic() - started)
            shares = pool.map(work, [team[at::PROCESSES] for at in range(PROCESSES)], chunksize=1)
        lags = [lag for share in shares for lag in share]
        assert database.sql("SELECT COUNT(*) AS n FROM protokoll") == [{"n": MACHINES * BACKLOG + len(lags)}]
        show(f"{MACHINES} machines ship {BACKLOG} calls each", rate, "calls/s", note=f"{rate / BACKLOG:.0f} rounds/s")
        note = f"{len(lags) / SECONDS:.1f} calls/s, each in a round of its own"
        show("from a call to its commit, median", statistics.median(lags), "s", note=note)
        show("  99th percentile", statistics.quantiles(lags, n=100)[-1], "s")
        show("server status", command(administrator, "server", "status")[0], "s")


def prepare(machine):
    with closing(Journal(machine.journal)) as journal:
        create(journal)
    add_calls(machine, BACKLOG, random.Random(machine.address.user))


def ship(machine):
    with closing(Reader.open(machine.journal)) as reader, connected(machine.address, "write") as server:
        Sync(reader, server).run()


def work(share):
    """Each lag counts from when the call was due, so waiting for this process is part of it."""
    rng, started, lags = random.Random(share[0].address.user + " at work"), time.monotonic(), []
    for due in sorted(rng.uniform(0, SECONDS) for _ in range(len(share) * SECONDS // SECONDS_BETWEEN_CALLS)):
        time.sleep(max(0, started + due - time.monotonic()))
        add_calls(machine := rng.choice(share), 1, rng)
        ship(machine)
        lags.append(time.monotonic() - started - due)
    return lags
