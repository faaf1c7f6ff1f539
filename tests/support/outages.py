"""Killing sync jobs, their connections and their server at random moments, while hooks go on writing."""

import random
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress

import pymysql

from audit.recording.facts import attach
from storage.call_facts import tool_request
from storage.event import NewEvent
from storage.journal import Journal

COMPARED = {
    "protokoll": "timestamp, request, response, status, duration_ms, tokens_total, session_id, tool_use_id, tool_name",
    "file_backup_history": "file_path, content_hash, version, changed_at",
    "token_usage": "response_id, input_tokens, output_tokens, cache_read_tokens",
}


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
            waiting.append(f"toolu_{rng.getrandbits(64):x}")
            yield event("PreToolUse", waiting[-1])
            while waiting and (rng.random() < 0.9 or number == count - 1):
                yield event("PostToolUse", waiting.pop(), tool_response=rng.randbytes(chars // 2).hex())

    with closing(Journal(machine.journal)) as journal:
        journal.append_all(events())


def assert_equal_rows(machine, database):
    for table, columns in COMPARED.items():
        query = f"SELECT {columns} FROM {table} ORDER BY id"
        theirs = [{name: _as_text(value) for name, value in row.items()} for row in database.sql(query)]
        assert theirs == machine.sql(query), table
    chain = "SELECT seq, hash FROM {} ORDER BY seq"
    assert database.sql(chain.format("audit_events")) == machine.sql(chain.format("events"))


def _as_text(value):
    return value.isoformat(" ", "microseconds") if hasattr(value, "isoformat") else value


def campaign(machine, database, kills, seed):
    """Returns how often each was killed while the job was shipping. Server and journal must agree afterwards.

    The kills spread over a span that follows the length of a job, so that they fall before, on and after its commits.
    """
    rng, hits, span = random.Random(seed), Counter(), 0.1
    machine.audit("server", "upgrade")
    with _hooks_writing(machine):
        while hits.total() < kills:
            add_calls(machine, rng.randrange(50, 200), rng)
            victim = ("job", "connection", "server")[hits.total() % 3]
            with machine.start("sync") as job:
                if connection := _await_writing(database, job):
                    time.sleep(rng.uniform(0, span))
                if is_hit := connection and job.poll() is None:
                    _kill(victim, job, connection, database)
                    hits[victim] += 1
                span *= 1.15 if is_hit else 0.5
                out, err = job.communicate()
            assert out == ""
            assert err.count("\n") <= 1, err
            assert "bug" not in err, machine.home.error_log.read_text()
    machine.audit("sync")
    assert_equal_rows(machine, database)
    machine.audit("verify", "--server")
    machine.audit("verify", "--server", "--all")
    return hits


def _await_writing(database, job):
    """The id of the job's connection, once it sends its first events."""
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


@contextmanager
def _hooks_writing(machine):
    done, faults = threading.Event(), []

    def work():
        try:
            while not done.wait(0.2):
                machine.prompt("Go on", session="live")
                machine.write_by_tool("notes.txt", machine.new_id(), session="live")
                machine.stop(session="live")
        except AssertionError as fault:
            faults.append(fault)

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert not faults
