"""`log`, `show` and `query`, and what all output has in common."""

import csv
import io
import json
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from audit.app.older_targets import targets_in_request
from audit.system.times import parse_time
from storage.reader import Reader
from storage.reads.targets import matches, may_name

HOSTILE = "\x1b]0;title\x07 \x9b31m \u202e [red]plain"


def test_filters_and_limit(machine):
    machine.prompt("look")
    machine.call("Bash", {"command": "ls"})
    machine.call("Read", {"file_path": "/nowhere"}, error="no such file", session="s2")
    for arguments, ids in [
        (["--limit", 2], [2, 3]),
        (["--tool", "Bash"], [2]),
        (["--status", "failed", "--session", "s2"], [3]),
        (["--project", ".", "--since", "yesterday", "--until", "today"], [1, 2, 3]),
        (["--host", "elsewhere"], []),
    ]:
        assert [row["id"] for row in machine.json("log", *arguments)] == ids, arguments


@pytest.mark.parametrize(
    "arguments", [["--since", "soon"], ["--tz", "Mars/Olympus"], ["--status", "odd"], ["--format", "xml"]]
)
def test_wrong_usage_exits_with_2(new_machine, arguments):
    assert arguments[1] in new_machine().audit("log", *arguments, code=2).stderr


@pytest.mark.parametrize(
    ("text", "end_of_day", "utc"),
    [
        ("2027-07-01", False, "2027-06-30 22:00"),
        ("2027-03-28", True, "2027-03-28 22:00"),
        ("2027-01-12 14:30", True, "2027-01-12 13:30"),
        ("2027-01-12T14:30Z", False, "2027-01-12 14:30"),
    ],
)
def test_times_are_in_the_users_zone(text, end_of_day, utc):
    moment = parse_time(text, ZoneInfo("Europe/Berlin"), end_of_day=end_of_day)
    assert moment == datetime.fromisoformat(utc).replace(tzinfo=UTC)


def test_recorded_text_steers_neither_terminal_nor_spreadsheet(machine):
    machine.call("Bash", {"command": f"echo '{HOSTILE}'"}, {HOSTILE: HOSTILE}, session="=1+2")
    command = "SELECT JSON_EXTRACT(request, '$.tool_input.command') FROM protokoll"
    for arguments in (["log"], ["show", 1], ["query", command]):
        for format in ("table", "csv", "json"):
            shown = machine.audit(*arguments, "--format", format).stdout
            assert "[red]plain" in shown
            assert not {"\x1b", "\x07", "\x9b"} & set(shown)
    (row,) = csv.DictReader(io.StringIO(machine.audit("log", "--format", "csv").stdout))
    assert row["session_id"] == "'=1+2"


def test_a_target_is_found_behind_every_tool_that_runs_commands(machine):
    for tool in ("Bash", "Monitor", "PowerShell", "Grep"):
        for host in ("pve1", "pve2"):
            machine.before(tool, {"command": f"ssh {host} uptime"})
    assert [row["id"] for row in machine.json("log", "--target", "pve1")] == [1, 3, 5]


@pytest.mark.parametrize(
    ("command", "is_found"),
    [
        ("ssh root@PVE1.example.org uptime", True),
        ('ssh pve"1" uptime', True),
        ("for i in 1 2; do ssh pve$i uptime; done", True),
        ("for host in pve{1,2}; do scp a $host:; done", True),
        ("echo 1 | xargs -I% ssh pve% uptime", True),
        ("ssh pve10 uptime", False),
        ("ssh pve2 'echo pve1'", False),
    ],
)
def test_a_target_is_found_however_its_name_is_put_together(command, is_found):
    row = {"assistant": "claude", "tool_name": "Bash", "request": json.dumps({"tool_input": {"command": command}})}
    assert matches(targets_in_request(row), "pve1") is is_found
    for pattern in ("pve1", "p[uv]e1", "PV?1") if is_found else ():
        with closing(sqlite3.connect(":memory:")) as db:
            sql, values = may_name(Reader(Path(), db), pattern)
            assert db.execute(f"SELECT {sql} FROM (SELECT :request AS request)", row | values).fetchone() == (1,)


def test_follow_shows_a_call_again_when_it_ends(machine):
    machine.bash("sleep 1", id="a")
    with machine.start("log", "--follow", "--format", "jsonl") as log:
        try:
            assert json.loads(log.stdout.readline())["status"] == "pending"
            machine.after("Bash", {"command": "sleep 1"}, "a")
            assert json.loads(log.stdout.readline())["status"] == "completed"
        finally:
            log.kill()


def test_a_closed_pipe_is_no_failure(machine):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    with machine.start("query", endless, "--format", "jsonl", stdin=subprocess.DEVNULL) as query:
        query.stdout.readline()
        query.stdout.close()
        assert query.stderr.read() == ""


def test_queries_only_read(machine):
    machine.prompt("hello")
    for statement in ("DELETE FROM calls", "PRAGMA user_version = 1", f"ATTACH '{machine.root}/other.db' AS other"):
        assert "only reads" in machine.failure("query", statement)
    twins = "SELECT calls.id, calls.id, value FROM calls, json_each('[7]')"
    assert machine.json("query", twins) == [{"id": 1, "id:1": 1, "value": 7}]


def test_every_named_query_runs(machine):
    names = [query["name"] for query in machine.json("query")]
    assert {"last-calls", "tokens-per-day", "file-versions"} <= set(names)
    for name in names:
        assert machine.json("query", name, "--param", "path=/srv/a.php") == []


def test_before_the_install_commands_say_what_to_do(new_machine):
    assert new_machine().failure("log").endswith("run `audit install`\n")


def test_an_empty_log_points_at_what_was_meant(machine):
    machine.bash("ssh web1 uptime")
    assert "--target web1" in machine.audit("log", "--host", "web1").stderr
    assert "--tool Bash?" in machine.audit("log", "--tool", "bash").stderr
    assert f"--project {machine.project}?" in machine.audit("log", "--project", machine.project / "src").stderr
    assert "there is no prompt, call, undo" in machine.failure("show", "undo-12345678")
