"""A report from the server's sums equals one from its rows."""

import random
from datetime import UTC, datetime, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

import pytest

from audit.app.reporting import grouped
from audit.reports.overview import overview
from audit.reports.statistics import Grouping
from audit.usage.prices import Prices
from cli.reports.descriptions import described
from storage.filters import Filters
from storage.reads.history import History
from storage.server.address import parse_url
from storage.server.connection import connected
from storage.server.fleet import Fleet
from storage.server.sums.history import SummedHistory, history_of
from tests.support.outages import add_calls
from tests.support.servers import echo, enroll, only
from tests.support.transcripts import make_history

OLD_TABLE = """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, request JSON NOT NULL, response JSON,
    timestamp DATETIME, duration_ms INT, status VARCHAR(20)) CHARSET utf8mb4"""
OLD_ROW = """INSERT INTO protokoll (id, request, timestamp, duration_ms, status) VALUES
    (%s, '{"tool_name": "Read", "session_id": "old"}', NOW() - INTERVAL %s HOUR, %s, 'completed')"""
GATE = '[[require]]\nid = "tests-first"\nbefore = "Stop"\nneeds = { program = "pytest" }\nscope = "session"\n'
ZONE, NOW = ZoneInfo("Asia/Kathmandu"), datetime.now(UTC)
FILTERS = [
    Filters(),
    Filters(since=NOW - timedelta(days=4, minutes=7), until=NOW + timedelta(minutes=20)),
    Filters(since=NOW - timedelta(minutes=1), session="s1"),
    Filters(project="/srv/shop", until=NOW - timedelta(days=2)),
]


def assert_same_reports(machine, timezone=None, filters=FILTERS):
    prices = Prices(machine.home, {})

    def reports(history):
        for each in filters:
            yield overview(history, each, ZONE, prices)
            for by in get_args(Grouping):
                yield described(grouped(history, by, each, ZONE, prices), history, by, ZONE)
        yield history.first_day(), history.with_full_session(Filters(session="ol"))

    with connected(parse_url(machine.env["AUDIT_SERVER_URL"], "")) as server:
        summed = history_of(Fleet(server, timezone), timezone)
        assert isinstance(summed, SummedHistory)
        for ours, plain in zip(reports(summed), reports(History(Fleet(server, timezone))), strict=True):
            assert ours == plain


@only("mariadb", "mysql")
@pytest.mark.parametrize("is_adopted", [False, True], ids=["shared", "adopted and enrolled"])
def test_sums_follow_what_is_shipped(machine, database, is_adopted):
    if is_adopted:
        database.sql(OLD_TABLE)
        for id in range(1, 6000, 500):
            database.sql(OLD_ROW, id, 200 - id // 30, id)
    administrator = machine.env["AUDIT_SERVER_URL"] = database.administrator()
    own = {"AUDIT_SERVER_URL": enroll(machine, f"{database.name}-web") if is_adopted else database.url}
    make_history(machine.claude, 4, days=6, chars=50)
    machine.audit("import")
    machine.configure(GATE)
    machine.prompt("Tidy up")
    machine.before("Bash", {"command": "ssh pve1 uptime"}, "open")
    machine.hook("PermissionRequest", tool_name="Bash", tool_input={"command": "ssh pve1 uptime"})
    machine.bash("qm destroy 105")
    machine.write_by_tool("a.txt", "one")
    machine.call("Bash", {"command": "echo two > a.txt"}, effect=lambda: machine.write("a.txt", "two"))
    assert machine.stop().decision == "deny"
    add_calls(machine, 600, random.Random(1), chars=10)
    machine.audit("sync", env=own)
    machine.after("Bash", {"command": "ssh pve1 uptime"}, "open")
    machine.audit("sync", env=own)

    assert_same_reports(machine)
    assert machine.json("report", "--server", env=own)["blocks"] == machine.json("report")["blocks"]
    machine.audit("verify", "--server", "--all", env={"AUDIT_SERVER_URL": administrator})
    if is_adopted:
        assert database.sql("SELECT * FROM audit_sums WHERE stream_id = 0")
        assert_same_reports(machine, "America/Lima", FILTERS[:1])
        database.sql("DELETE FROM protokoll WHERE id = 1")
        assert_same_reports(machine, filters=FILTERS[:1])


@only("mariadb")
def test_sums_that_are_lacking_or_changed_are_made_again(machine, database):
    echo(machine, "one", "two")
    machine.audit("sync")
    report = machine.json("report", "--server")
    database.sql("DELETE FROM audit_settings WHERE name = 'sums'")
    database.sql("DELETE FROM audit_sums")
    assert machine.json("report", "--server") == report
    machine.audit("sync")
    database.sql("UPDATE audit_sums SET calls = 1")
    assert "--recount" in machine.failure("verify", "--server", "--all")
    machine.audit("server", "upgrade", "--recount")
    assert machine.json("report", "--server") == report
