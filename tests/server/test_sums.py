"""A report from the server's sums equals one from its rows."""

import json
import random
from datetime import UTC, datetime, timedelta
from typing import get_args
from zoneinfo import ZoneInfo

import pytest

from audit.app.listing import Listing
from audit.app.masking import Masking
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
from tests.stored.test_releases import adopt
from tests.support.outages import add_calls
from tests.support.servers import echo, enroll, only
from tests.support.transcripts import make_history

OLD_TABLE = """CREATE TABLE protokoll (id INT AUTO_INCREMENT PRIMARY KEY, request JSON NOT NULL, response JSON,
    timestamp DATETIME, duration_ms INT, status VARCHAR(20)) CHARSET utf8mb4"""
OLD_ROW = """INSERT INTO protokoll (id, request, timestamp, duration_ms, status) VALUES
    (%s, '{"tool_name": "Read", "session_id": "old"}', NOW() - INTERVAL %s HOUR, %s, 'completed')"""
OLD_COMMAND = """INSERT INTO protokoll (id, request, timestamp, duration_ms, status)
    VALUES (%s, %s, NOW() - INTERVAL %s HOUR, id, 'completed')"""
COMMANDS = ["make", "ssh pve1 uptime", "ssh root@PVE1 'qm stop 105'", "scp a.txt web:/tmp", "echo ssh nobody"]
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
                yield described(grouped(history, by, each, ZONE, prices), history, by, ZONE, Masking(machine.home))
            for target in ("pve1", "w*", "nobody"):
                yield Listing(each, 100, target).latest(history)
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


def unread_commands(machine):
    with connected(parse_url(machine.env["AUDIT_SERVER_URL"], "")) as server:
        history = history_of(Fleet(server, None), None)
        return sum(map(history.count, history.older_commands(Filters()).unread))


@only("mariadb", "mysql")
def test_the_old_scripts_commands_are_read_once(machine, database):
    database.sql(OLD_TABLE.replace("request JSON NOT NULL", "request JSON"))
    choose = random.Random(1).choice
    for id in range(1, 6000, 100):
        request = {
            "tool_name": "Bash",
            "session_id": choose(["old", "s1"]),
            "tool_input": {"command": choose(COMMANDS)},
        }
        database.sql(OLD_COMMAND, id, json.dumps(request), 200 - id // 30)
    machine.env["AUDIT_SERVER_URL"] = database.administrator()
    machine.audit("server", "upgrade")
    assert unread_commands(machine) == 8  # of the block that may still change
    assert {row["key"] for row in machine.json("report", "--server", "--by", "target")["rows"]} >= {"pve1", "web"}
    assert_same_reports(machine)

    machine.audit("prune", "--server", "--before", "6d", "--yes")
    assert_same_reports(machine, filters=FILTERS[:2])
    assert not database.sql("SELECT * FROM audit_sums WHERE block = 0 AND targets != ''")
    machine.audit("server", "upgrade")
    assert unread_commands(machine) == 8
    assert_same_reports(machine, filters=FILTERS[:2])


@only("mariadb", "mysql")
def test_the_first_releases_commands_are_read_until_their_block_changes(new_machine, database):
    machine = adopt(new_machine(), "0.1.0").install()
    machine.env["AUDIT_SERVER_URL"] = database.url
    machine.audit("sync")
    machine.audit("server", "upgrade")
    assert unread_commands(machine) == 0
    assert_same_reports(machine, filters=FILTERS[:1])
    machine.audit("verify", "--server", "--all")
    database.sql("UPDATE audit_sums SET targets = 'other' WHERE roll_up = 'older targets'")
    assert "--recount" in machine.failure("verify", "--server", "--all")

    machine.bash("ssh fresh id", session="new")
    machine.audit("sync")
    assert unread_commands(machine) > 0
    assert_same_reports(machine, filters=FILTERS[:1])

    machine.audit("server", "upgrade")
    machine.audit("forget", machine.json("log", "--target", "*")[0]["id"], "--yes")
    machine.audit("sync")
    assert not database.sql("SELECT * FROM audit_sums WHERE roll_up = 'older targets' AND targets IS NOT NULL")
    assert_same_reports(machine, filters=FILTERS[:1])
