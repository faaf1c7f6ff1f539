"""Short runs of the benchmarks `faults` and `outages`: nothing is lost, doubled or leaked."""

from tests.support.faults import kill_at_random
from tests.support.outages import kill_while_shipping
from tests.support.reckoning import everything_on, flaws, found
from tests.support.servers import only
from tests.support.sessions import Sessions


@only("sqlite")
def test_kills_of_launchers_worker_and_jobs(machine, database):
    with everything_on(machine, database) as receiver:
        with Sessions(machine, 8).running() as sessions:
            kill_at_random(sessions, kills=25, seed=1)
        assert found(flaws(sessions, database, receiver)) == {}
    assert len(set(sessions.whole_calls.values())) == 4
    assert sessions.written


@only("mariadb")
def test_kills_of_jobs_connections_and_the_server(machine, database):
    with everything_on(machine, database) as receiver:
        with Sessions(machine, 4, pause=1).running() as sessions:
            hits = kill_while_shipping(machine, database, kills=3, seed=1)
        assert found(flaws(sessions, database, receiver)) == {}
    assert hits == {"job": 1, "connection": 1, "server": 1}
    assert sessions.denials
