"""Killing sync jobs, their connections and their server at random moments, while hooks go on writing."""

import random
import time
from collections import Counter
from contextlib import closing, suppress

import pymysql

from audit.recording.attaching import attach
from storage.call_facts import tool_request
from storage.event import NewEvent
from storage.journal import Journal
from tests.support.faults import jobs_of, kill_one
from tests.support.reckoning import differing_tables


def add_calls(machine, count, rng, chars=2000):
    """A backlog, as hooks would leave it but much faster. Some answers come long after their request."""

    def event(name, id, **answer):
        made = NewEvent(name)
        call = {"stage": "request", "status": "pending", "tool": "Bash", "kind": "run", "id": id}
        if answer:
            call |= {"stage": "answer", "status": "completed", "response": attach(made, answer)}
        else:
            call["request"] = attach(made, tool_request("Bash", {"command": f"echo {id}"}))
        made.facts |= {"session": "s1", "cwd": str(machine.project), "calls": [call]}
        return made

    def events():
        waiting = []
        for number in range(count):
            waiting.append(f"backlog_{rng.getrandbits(64):x}")
            yield event("PreToolUse", waiting[-1])
            while waiting and (rng.random() < 0.9 or number == count - 1):
                yield event("PostToolUse", waiting.pop(), tool_response=rng.randbytes(chars // 2).hex())

    with closing(Journal(machine.journal)) as journal:
        journal.append_all(events())


def assert_equal_rows(machine, database):
    assert differing_tables(machine, database) == []


def kill_while_shipping(machine, database, kills, seed):
    """Returns how often each was killed. `audit sync` and the live job take turns, and either may be at work.

    The kills spread over a span that follows the length of a job, so that they fall before, on and after its commits.
    """
    rng, hits, span = random.Random(seed), Counter(), 0.1
    while hits.total() < kills:
        victim = ("job", "connection", "server")[hits.total() % 3]
        with machine.start("sync") as job:
            add_calls(machine, rng.randrange(50, 200), rng)
            if connection := _await_writing(database, job):
                time.sleep(rng.uniform(0, span))
            if is_hit := connection and job.poll() is None:
                _kill(victim, job, connection, database)
                if victim == "job":
                    kill_one(jobs_of(machine, "follow"), rng)
                hits[victim] += 1
            span *= 1.15 if is_hit else 0.5
            out, err = job.communicate()
        assert out == ""
        assert err.count("\n") <= 1, err
        assert "bug" not in err, machine.home.error_log.read_text()
    return hits


def _await_writing(database, job):
    """The id of a connection that sends events while the job runs."""
    sql = "SELECT id FROM information_schema.processlist WHERE db = %s AND info LIKE 'INSERT%%'"
    with database.server.connect() as watcher, watcher.cursor() as cursor:
        while job.poll() is None:
            if cursor.execute(sql, (database.name,)):
                return cursor.fetchone()["id"]
            time.sleep(0.003)
    return None


def _kill(victim, job, connection, database):
    if victim == "job":
        job.kill()
    elif victim == "connection":
        with suppress(pymysql.OperationalError):  # it has just ended by itself
            database.sql(f"KILL CONNECTION {connection}")
    else:
        database.server.kill()
        database.server.start()
