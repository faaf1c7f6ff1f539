"""Shipping to MariaDB, alone and from 30 machines at once, and reading a million rows back."""

import random
from contextlib import closing

import pymysql

from benchmarks.timing import command, medians, seconds, show
from storage.journal import Journal
from storage.schema import create
from tests.support.machine import Machine
from tests.support.outages import add_calls
from tests.support.servers import Database, running
from tests.support.transcripts import make_history

MACHINES, CALLS_EACH, ROWS = 30, 500, 1_000_000
FILL = f"""INSERT INTO protokoll (timestamp, request, response, duration_ms, tokens_input, tokens_output, tokens_total,
    status, session_id, tool_name, project, host, user, source)
    SELECT NOW() - INTERVAL ({ROWS} - seq) * 10 SECOND,
    JSON_OBJECT('tool_input', JSON_OBJECT('command', IF(seq % 50, 'make test', CONCAT('ssh pve', seq % 7, ' uptime')))),
    JSON_OBJECT('tool_response', REPEAT(MD5(seq), 10)), CRC32(seq) % 5000, 20, 80, 100, 'completed', MD5(seq DIV 100),
    ELT(1 + seq % 3, 'Bash', 'Read', 'Edit'), '/srv/shop', CONCAT('web', seq % 30), 'root', 'hook'
    FROM seq_1_to_{ROWS}"""
QUESTIONS = [
    ["log"],
    ["log", "--host", "web7"],
    ["log", "--target", "pve1", "--since", "1d"],
    ["log", "--target", "nowhere"],
    ["report"],
    ["report", "--by", "host"],
    ["report", "--by", "day"],
]


def run(machine):
    with running("mariadb") as server:
        for part in (backlog, fleet, reading):
            database = Database(server)
            machine.env["AUDIT_SERVER_URL"] = database.url
            part(machine, database)


def backlog(machine, database):
    """The first sync creates the tables too, which adds Alembic to its memory."""
    make_history(machine.claude, 300)
    machine.audit("import")
    sample = machine.sql("SELECT request, response FROM protokoll LIMIT 1000")
    calls = machine.sql("SELECT COUNT(*) AS n FROM calls")[0]["n"]
    took, megabytes = command(machine, "sync")
    direct = len(sample) / seconds(write_directly, database, sample)
    note = f"{calls / took:,.0f} calls a second against {direct:,.0f}"
    show(f"sync of {calls:,} calls / writing each directly", calls / took / direct, "x", at_least=3, note=note)
    show("  its memory", megabytes, "MB", at_most=150)
    show("sync with nothing new", medians(5, lambda _: command(machine, "sync")[0])[0], "s")
    show("verify --server --all", command(machine, "verify", "--server", "--all")[0], "s")


def write_directly(database, rows):
    """As the old scripts do: connect and INSERT, then connect and UPDATE."""
    database.sql("CREATE TABLE direct (id INT PRIMARY KEY, request LONGTEXT, response LONGTEXT) CHARSET utf8mb4")
    account = {"user": database.user, "password": database.password, "database": database.name}
    for id, row in enumerate(rows):
        for sql, text in [
            ("INSERT INTO direct (request, id) VALUES (%s, %s)", row["request"]),
            ("UPDATE direct SET response = %s WHERE id = %s", row["response"]),
        ]:
            options = {"host": "127.0.0.1", "port": database.server.port, "autocommit": True, "ssl_disabled": True}
            with pymysql.connect(**account, **options) as connection:
                connection.cursor().execute(sql, (text, id))


def fleet(machine, database):
    machine.audit("server", "upgrade")
    others = [Machine(machine.root / f"machine{number}") for number in range(MACHINES)]
    for number, other in enumerate(others):
        other.env["AUDIT_SERVER_URL"] = database.url
        with closing(Journal(other.journal)) as journal:
            create(journal)
        add_calls(other, CALLS_EACH, random.Random(number))

    def all_at_once():
        jobs = [other.start("sync") for other in others]
        assert [job.communicate() for job in jobs] == [("", "")] * MACHINES

    show(f"{MACHINES} journals of {CALLS_EACH} calls at once", seconds(all_at_once), "s")
    assert database.sql("SELECT COUNT(*) AS n FROM protokoll") == [{"n": MACHINES * CALLS_EACH}]


def reading(machine, database):
    machine.audit("server", "upgrade")
    database.sql(FILL)
    for question in QUESTIONS:
        show(f"a million rows: {' '.join(question)} --server", command(machine, *question, "--server")[0], "s")
