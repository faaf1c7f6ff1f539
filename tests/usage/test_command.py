"""`audit report` as users see it."""

import csv
import io
import json
from datetime import UTC, datetime

import pytest

from tests.support.transcripts import Transcript, make_history, new_id, usage


def test_an_empty_journal_has_an_empty_report(machine):
    assert "nothing is recorded" in machine.audit("report").stdout
    assert "audit import" in machine.audit("report", "--by", "model").stderr
    assert machine.json("report", "--by", "day")["rows"] == []
    assert machine.audit("report", "--by", "tool", "--format", "csv").stdout.startswith("key,calls,")
    machine.write_by_tool("a.txt", "new")
    assert {"Write", "1"} <= set(machine.audit("report").stdout.split())
    assert machine.json("report")["files"] == [{"path": str(machine.project / "a.txt"), "edits": 1}]


def test_the_overview_and_the_tables_fit_a_terminal(machine):
    make_history(machine.claude, 70, days=40, chars=20)
    machine.audit("import")
    for width in (60, 80, 140):
        screen = machine.audit("report", env={"COLUMNS": str(width)}).stdout
        assert max(map(len, screen.splitlines())) <= width
        assert width < 80 or len(screen.splitlines()) <= 34
        assert all(part in screen for part in ("█", "cache hit rate", "slowest tools", "app.py"))
    for by in ("day", "session", "model", "tool"):
        assert max(map(len, machine.audit("report", "--by", by, env={"COLUMNS": "80"}).stdout.splitlines())) <= 80
    assert len(machine.json("report")["rows"]) <= 30
    assert machine.json("report")["totals"]["calls"] < machine.json("report", "--by", "day")["totals"]["calls"]


def test_a_narrow_table_keeps_what_tells_its_rows_apart(machine):
    session = new_id()
    Transcript(machine.claude, session, "/home/admin/customers/acme/services/billing").respond(usage(output=5)).save()
    machine.audit("import")
    for by, key in (("session", session[:8]), ("project", "/billing")):
        assert f"{key} " in machine.audit("report", "--by", by, env={"COLUMNS": "80"}).stdout


def test_caveats_are_shown_and_names_stay_text(machine):
    name = "=1+[red]\x1b[2J"
    Transcript(machine.claude, at=datetime.now(UTC), model=name).respond(usage(output=5), stop=None).call(
        name, {}
    ).save()
    machine.audit("import")
    for arguments in ((), ("--by", "model")):
        shown = machine.audit("report", *arguments).stdout
        assert all(part in shown for part in ("unpriced =1+[red]\\x1b[2J", "lower bound for 1 response"))
        assert "\x1b" not in shown
    (row,) = csv.DictReader(io.StringIO(machine.audit("report", "--by", "model", "--format", "csv").stdout))
    assert (row["key"][:2], row["cost_usd"]) == ("'=", "")
    assert json.loads(machine.audit("report", "--by", "model", "--format", "jsonl").stdout)["cost_usd"] is None


@pytest.mark.parametrize("database", ["sqlite", "mariadb", "mysql"], indirect=True)
def test_the_server_gives_the_same_report(machine, database):
    make_history(machine.claude, 6, days=20, chars=20)
    machine.audit("import")
    machine.write_by_tool("a.txt", "new")
    machine.audit("sync")
    for arguments in (
        ("--tz", "Asia/Kolkata"),
        ("--by", "model"),
        ("--by", "session"),
        ("--by", "week", "--since", "9d"),
    ):
        assert machine.json("report", *arguments, "--server") == machine.json("report", *arguments)


@pytest.mark.parametrize("database", ["sqlite", "mariadb", "mysql"], indirect=True)
def test_a_held_stop_is_a_block_of_its_rule(machine, database):
    rule = (
        '[[require]]\nid = "{}"\nbefore = "Stop"\nneeds = {{ program = "pytest" }}\naction = "{}"\nmessage = "Test."\n'
    )
    machine.configure(rule.format("tests-first", "deny") + rule.format("only-warns", "warn"))
    for session in ("s1", "s2"):
        machine.prompt("Go", session=session)
        assert machine.stop(session=session).body["decision"] == "block"
    machine.audit("sync")
    for source in ((), ("--server",)):
        for narrowing, blocks in (((), 2), (("--session", "s2"), 1), (("--until", "1d"), 0), (("--host", "other"), 0)):
            expected = [{"rule": "tests-first", "blocks": blocks}] if blocks else []
            assert machine.json("report", *source, *narrowing)["blocks"] == expected
