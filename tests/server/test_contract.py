"""What every kind of server promises."""

import shutil

from queries import named_queries

COMPARED = "request, response, status, duration_ms, tokens_total, session_id, tool_name, project, host, user, source"


def echo(machine, *words):
    for word in words:
        machine.call("Bash", {"command": f"echo {word}"})


def assert_equal_rows(machine, database):
    query = f"SELECT {COMPARED} FROM protokoll ORDER BY id"
    assert database.sql(query) == machine.sql(query)


def test_rows_arrive_once_and_are_completed_later(machine, database):
    machine.prompt("Größe 🚀")
    machine.bash("sleep 9", id="slow")
    assert machine.audit("sync").stdout == ""
    assert_equal_rows(machine, database)
    machine.after("Bash", {"command": "sleep 9"}, "slow")
    machine.stop()
    for _ in range(2):
        machine.audit("sync")
    assert machine.statuses() == ["completed", "completed"]
    assert_equal_rows(machine, database)
    chain = "SELECT seq, facts, hash FROM {} ORDER BY seq"
    assert database.sql(chain.format("audit_events")) == machine.sql(chain.format("events"))


def test_the_users_queries_work_on_odd_json(machine, database):
    deep = []
    for _ in range(200):
        deep = [deep]
    for value in ("half \ud83d", "nul \0", deep, 10**400, float("nan")):
        machine.call("mcp__x__y", {"value": value}, {"value": value})
    machine.audit("sync")
    for source in (machine, database):
        assert [row["status"] for row in source.sql(named_queries()["last-calls"])] == ["completed"] * 5
        assert sum(row["requests"] for row in source.sql(named_queries()["tokens-per-day"])) == 5


def test_a_restored_backup_overwrites_nothing(machine, database):
    echo(machine, "a")
    machine.close()
    shutil.copy(machine.journal, machine.root / "backup.db")
    echo(machine, "b")
    machine.audit("sync")
    machine.close()
    (machine.root / "backup.db").replace(machine.journal)
    echo(machine, "c")
    for _ in range(2):
        machine.audit("sync", code=None)
    requests = database.sql("SELECT request FROM protokoll ORDER BY id")
    assert [row["request"].partition("echo ")[2][0] for row in requests] == ["a", "b", "c"]


def test_jobs_that_run_at_once_double_nothing(machine, database):
    echo(machine, *"abc")
    jobs = [machine.start("sync") for _ in range(3)]
    assert [job.communicate() for job in jobs] == [("", "")] * 3
    assert_equal_rows(machine, database)
