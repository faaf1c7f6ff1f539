"""Shipping to MariaDB, alone and from 30 machines at once, and reading a million rows back."""

import random
from contextlib import closing
from typing import get_args

import pymysql

from audit.reports.statistics import Grouping
from benchmarks.timing import command, medians, seconds, show
from storage.journal import Journal
from storage.schema import create
from tests.support.machine import Machine
from tests.support.outages import add_calls
from tests.support.servers import Database, enroll, running
from tests.support.transcripts import make_history

MACHINES, CALLS_EACH, ROWS = 30, 500, 1_000_000
SESSION = 400  # rows, 20 seconds apart; a session starts each hour, on one of the machines in turn
_TIME = f"NOW() - INTERVAL ({ROWS} - seq) DIV {SESSION} + 3 HOUR + INTERVAL seq % {SESSION} * 20 SECOND"
_MACHINE = f"seq DIV {SESSION} % {MACHINES}"
_WHO = f"""MD5(seq DIV {SESSION}), CONCAT('/srv/app', seq DIV {SESSION} % 7), CONCAT('web', {_MACHINE}), 'root',
    1 + {_MACHINE}, 2 * (seq DIV {SESSION * MACHINES} * {SESSION} + seq % {SESSION}), 0"""
_INPUT = "JSON_OBJECT('command', IF(seq % 60, 'make test', CONCAT('ssh pve', seq % 7, ' uptime')))"
_WHO_COLUMNS = "session_id, project, host, user, stream_id, origin_seq, origin_item"
FILL = [
    f"""INSERT INTO audit_streams (id, journal_id, first_seq, first_hash, seq, hash, goal_seq)
    SELECT seq, MD5(seq), 1, MD5(seq), {2 * ROWS // MACHINES + 2 * SESSION}, '', 0 FROM seq_1_to_{MACHINES}""",
    f"""INSERT INTO protokoll (timestamp, request, response, duration_ms, tokens_input, tokens_output, tokens_total,
    status, tool_use_id, tool_name, edited_path, targets, needed_permission, source, {_WHO_COLUMNS})
    SELECT {_TIME},
    JSON_OBJECT('tool_input', {_INPUT}),
    JSON_OBJECT('tool_response', REPEAT(MD5(seq), 10)), CRC32(seq) % 5000, 20, 80, 100,
    IF(seq % 201, 'completed', 'blocked'), MD5(seq), IF(seq % 25 = 1, NULL, ELT(1 + seq % 3, 'Bash', 'Read', 'Edit')),
    IF(seq % 3 = 2, CONCAT('/srv/app/', (seq DIV {SESSION} + CRC32(seq) % 20) % 2000), NULL),
    IF(seq % 60, '', CONCAT('pve', seq % 7)), seq % 30 = 0, 'hook', {_WHO} FROM seq_1_to_{ROWS}""",
    f"""INSERT INTO token_usage (timestamp, response_id, kind, model, speed, input_tokens, output_tokens,
    cache_write_tokens, cache_write_1h_tokens, cache_read_tokens, web_searches, is_partial, {_WHO_COLUMNS})
    SELECT {_TIME}, MD5(seq), 'response', IF(seq % 10, 'claude-opus-4-5', 'claude-haiku-4-5'), 'standard', 10, 300,
    900, 0, seq % {SESSION} * 400, 0, 0, {_WHO} FROM seq_1_to_{ROWS}""",
]
FILL_OLD = [
    """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, timestamp DATETIME, request JSON, response JSON,
    duration_ms INT, status VARCHAR(20)) CHARSET utf8mb4""",
    f"""INSERT INTO protokoll (timestamp, request, response, duration_ms, status) SELECT {_TIME},
    JSON_OBJECT('tool_name', ELT(1 + seq % 3, 'Bash', 'Read', 'Edit'), 'session_id', MD5(seq DIV {SESSION}),
    'tool_input', {_INPUT}),
    JSON_OBJECT('tool_response', REPEAT(MD5(seq), 10)), CRC32(seq) % 5000, 'completed' FROM seq_1_to_{ROWS}""",
]
QUESTIONS = [
    ["log"],
    ["log", "--host", "web7"],
    ["log", "--target", "pve1", "--since", "1d"],
    ["log", "--target", "nowhere"],
    ["report"],
    *(["report", "--by", by] for by in get_args(Grouping)),
    ["report", "--by", "tool", "--since", "20d", "--host", "web7"],
    ["report", "--by", "day", "--tz", "Asia/Kathmandu", "--project", "/srv/app3"],
    ["report", "--session", "c4ca4238"],
]


def run(machine):
    with running("mariadb") as server:
        for part in (backlog, fleet, reading, reading_adopted):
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
    show(f"sync of {calls:,} calls / writing each directly", calls / took / direct, "x", at_least=5, note=note)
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
    for statement in FILL:
        database.sql(statement)
    show("a million rows: summing them up", command(machine, "server", "upgrade", "--recount")[0], "s")
    ask(machine, "a million rows")
    machine.env["AUDIT_SERVER_URL"] = database.administrator()
    machine.env["AUDIT_SERVER_URL"] = enroll(machine, "web")
    database.sql("UPDATE audit_streams SET machine = 'web'")
    ask(machine, "as an enrolled machine")


def reading_adopted(machine, database):
    for statement in FILL_OLD:
        database.sql(statement)
    show("a million adopted rows: indexing and summing them up", command(machine, "server", "upgrade")[0], "s")
    ask(machine, "a million adopted rows")


def ask(machine, title):
    for question in QUESTIONS:
        show(f"{title}: {' '.join(question)} --server", command(machine, *question, "--server")[0], "s")
