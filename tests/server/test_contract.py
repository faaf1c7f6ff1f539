"""What every kind of server promises."""

import random
import time
from contextlib import closing

from queries import named_queries
from storage.reader import Reader
from storage.server import streams
from storage.server.address import parse_url
from storage.server.connection import connected
from storage.server.shipped import ORIGIN, SHIPPED
from storage.server.sync import Sync
from tests.support.outages import add_calls, assert_equal_rows
from tests.support.servers import SqliteDatabase, all_text, echo, echoed, only
from tests.support.transcripts import make_history

REFUSAL = {
    "sqlite": "CREATE TRIGGER picky BEFORE {0} ON {1} WHEN {2} BEGIN SELECT RAISE(ABORT, 'not that one'); END",
    "other": "CREATE TRIGGER picky BEFORE {0} ON {1} FOR EACH ROW IF {2} "
    "THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not that one'; END IF",
}


def test_rows_arrive_once_and_are_completed_later(machine, database):
    make_history(machine.claude, 2)
    machine.audit("import")
    machine.prompt("Größe 🚀 it's \\ %s :name")
    machine.write("a.txt", "old")
    machine.write_by_tool("a.txt", "new")
    machine.bash("sleep 9", id="slow")
    assert machine.audit("sync").stdout == ""
    assert_equal_rows(machine, database)
    machine.after("Bash", {"command": "sleep 9"}, "slow")
    machine.stop()
    for _ in range(2):
        machine.audit("sync")
    assert machine.statuses()[-3:] == ["completed"] * 3
    assert_equal_rows(machine, database)
    machine.audit("verify", "--server")


def test_the_users_queries_work_on_odd_json(machine, database):
    deep = []
    for _ in range(200):
        deep = [deep]
    for value in ("half \ud83d", "nul \0", deep, 10**400, float("nan")):
        machine.call("mcp__x__y", {"value": value}, {"value": value})
    machine.audit("sync")
    assert [row["status"] for row in database.sql(named_queries()["last-calls"])] == ["completed"] * 5
    assert [row["requests"] for row in machine.json("query", "tokens-per-day", "--server")] == [5]


def test_jobs_that_run_at_once_double_nothing(machine, database):
    add_calls(machine, 2500, random.Random(1), chars=20)
    jobs = [machine.start("sync") for _ in range(3)]
    assert [job.communicate() for job in jobs] == [("", "")] * 3
    assert_equal_rows(machine, database)


def test_the_job_that_loses_the_race_for_a_stream_goes_on(machine, database):
    machine.audit("server", "upgrade")
    address = parse_url(database.url, "login")
    with closing(Reader.open(machine.journal)) as reader, connected(address, "write") as server:
        nowhere = streams.position(server, reader)
        for _ in range(2):
            streams.branch(server, reader, nowhere)
        Sync(reader, server).run()
    assert database.sql("SELECT seq FROM audit_streams") == [{"seq": len(machine.events())}]


def test_machines_share_the_tables_and_the_server_numbers_the_versions(machine, database, join):
    other, reader = join().install(), join(database.account("SELECT") if database.kind != "sqlite" else None)
    other.project, other.new_id = machine.project, machine.new_id
    machine.call("Bash", {"command": "for i in 1 2; do ssh pve$i uptime; done"})
    echo(other, "pve1")
    for number, each in enumerate((machine, other)):
        each.write_by_tool("same.txt", f"from {number}")
        each.audit("sync")
    path = machine.project / "same.txt"
    assert [row["version"] for row in reader.json("query", "file-versions", "--server", "--param", f"path={path}")] == [
        3,
        2,
        1,
    ]
    assert [row["id"] for row in reader.json("log", "--server", "--target", "pve1")] == [1]
    assert reader.json("report", "--server", "--by", "tool")["totals"]["calls"] == 4
    assert [file["to_version"] for file in reader.json("show", 4, "--server")[0]["files"]] == [2, 3]
    assert [row["state"] for row in reader.json("server", "status")] == ["ok", "ok"]
    assert [row["result"] for row in reader.json("verify", "--server", "--all")] == ["intact", "intact"]
    assert not reader.journal.exists()


def test_a_large_binary_version_arrives_whole(machine, database):
    data = random.Random(1).randbytes(9_900_000)
    machine.write("big.bin", data)
    machine.write_by_tool("big.bin", "small")
    machine.audit("sync")
    assert [row["file_content"] for row in database.sql("SELECT * FROM file_backup_history ORDER BY id")] == [
        data,
        b"small",
    ]
    machine.audit("verify", "--server")


@only("sqlite")
def test_secret_versions_stay_on_their_machine_unless_asked_for(machine, database, join):
    machine.write(".env", "COLOUR=zebrafinch\n")
    machine.write_by_tool(".env", "")
    machine.audit("sync")
    assert database.sql("SELECT file_content FROM file_backup_history WHERE version = 1") == [{"file_content": None}]
    assert (
        database.sql("SELECT 1 FROM audit_contents JOIN file_backup_history ON digest = content_hash AND version = 1")
        == []
    )
    machine.audit("verify", "--server")
    machine.configure("[server]\nship_secret_files = true\n")
    machine.write(".env", "COLOUR=goldfinch\n")
    machine.write_by_tool(".env", "")
    machine.audit("sync")
    assert "goldfinch" in all_text(database)
    assert "zebrafinch" not in all_text(database)
    machine.audit("verify", "--server")


def test_what_the_server_refuses_is_reported_and_follows_later(machine, database):
    machine.audit("server", "upgrade")
    trigger = REFUSAL.get(database.kind, REFUSAL["other"])
    refusals = [
        ("INSERT", "protokoll", "NEW.request LIKE '%echo b%'"),
        ("INSERT", "audit_events", "NEW.type = 'PostToolUse'"),
        ("INSERT", "audit_contents", "NEW.size > 0"),
    ]
    for refusal in refusals:
        database.sql(trigger.format(*refusal))
        echo(machine, "a", "b", "c")
        assert "not that one" in machine.failure("sync")
        assert echoed(database)[-1] == "c"
        assert "has refused event" in machine.failure("verify", "--server")
        database.sql("DROP TRIGGER picky")
        machine.audit("sync")
    assert sorted(echoed(database)) == sorted("abc" * 3)
    machine.audit("verify", "--server")


@only("sqlite")
def test_a_refused_row_hides_no_change_of_another(machine, database):
    machine.audit("server", "upgrade")
    database.sql(REFUSAL["sqlite"].format("INSERT", "protokoll", "NEW.request LIKE '%echo b%'"))
    echo(machine, "a", "b", "c")
    machine.failure("sync")
    assert [row["result"] for row in machine.json("verify", "--server", "--all", code=1)] == ["refused"]
    database.sql("UPDATE protokoll SET status = 'failed' WHERE id = 2")
    assert "row 2 of protokoll was changed (status)" in machine.failure("verify", "--server")


@only("sqlite")
def test_the_shipped_columns_are_those_of_journal_and_server(machine, database):
    machine.audit("sync")
    for table in SHIPPED:
        names = f"SELECT name FROM pragma_table_info('{table.name}')"
        assert {row["name"] for row in database.sql(names)} == {"id", "stream_id", *table.columns}
        assert {row["name"] for row in machine.sql(names)} - {*ORIGIN} == {"id", *table.public}


@only("sqlite")
def test_a_journal_without_its_last_events_is_named(machine, database):
    echo(machine, "a")
    machine.close()
    journal = SqliteDatabase(machine.journal)
    for trigger in journal.sql("SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events'"):
        journal.sql(f"DROP TRIGGER {trigger['name']}")
    last = machine.sql("SELECT MAX(seq) AS seq FROM events")[0]["seq"]
    journal.sql(f"DELETE FROM events WHERE seq = {last}")
    assert f"event {last} is missing" in machine.failure("sync")


@only("mariadb")
def test_a_value_beyond_the_packet_limit_stops_nothing_else(machine, database):
    machine.write("big.bin", random.Random(1).randbytes(3_000_000))
    machine.write_by_tool("big.bin", "small")
    database.sql("SET GLOBAL max_allowed_packet = 1048576")
    try:
        assert "max_allowed_packet" in machine.failure("sync")
    finally:
        database.sql("SET GLOBAL max_allowed_packet = DEFAULT")
    assert database.sql("SELECT file_size FROM file_backup_history") == [{"file_size": 5}]
    machine.audit("sync")
    machine.audit("verify", "--server")


@only("sqlite")
def test_watch_outlasts_a_failure_and_says_it_once(machine, database):
    database.path.mkdir()
    with machine.start("sync", "--watch", "--interval", 0.1) as job:
        try:
            assert "cannot be used" in job.stderr.readline()
            time.sleep(0.5)
            echo(machine, "a")
            database.path.rmdir()
            assert "up to date" in job.stderr.readline()
        finally:
            job.kill()
    assert echoed(database) == ["a"]
