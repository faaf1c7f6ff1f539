"""Reports, against plain arithmetic on the rows."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from math import ceil
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.reports.overview import overview
from audit.reports.statistics import report
from storage.clock import microseconds, parse_timestamp
from storage.event import NewEvent
from storage.filters import Filters
from storage.projections.rollups import DURATION_CLASS, duration_of
from storage.reads.history import History
from tests.support.transcripts import TOKENS, make_history, usage

START = datetime(2026, 3, 28, tzinfo=UTC)  # Europe's clocks change the next night
PART = {"digest": "0" * 64, "chars": 40}

moments = st.integers(0, 3 * 1440).map(lambda minutes: START + timedelta(minutes=minutes, microseconds=minutes % 2 - 1))
zones = st.sampled_from(["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"]).map(ZoneInfo)


def event(moment, id, stage, status, tool="Bash", **more):
    parts = {"request": PART} | ({} if status == "pending" else {"response": PART})
    call = {"stage": stage, "status": status, "tool": tool, "id": id, **parts, **more}
    return NewEvent("Test", {"session": "s1", "calls": [call]}, time_us=microseconds(moment))


events = st.builds(
    lambda moment, id, step, ms: event(moment, id, *step, "Bash" if id < "d" else "Read", **ms),
    moments,
    st.sampled_from("abcdefg"),
    st.sampled_from([("request", "pending"), ("request", "blocked"), ("answer", "completed"), ("answer", "failed")]),
    st.fixed_dictionaries({}, optional={"tool_ms": st.integers(0, 10**7)}),
)
folds = st.lists(st.lists(events, max_size=6), max_size=6)


@settings(max_examples=60)
@given(folds, zones, st.none() | moments, st.none() | moments, st.sampled_from(["day", "tool"]))
def test_roll_ups_agree_with_the_rows_in_any_order_of_events(new_desk, folds, zone, since, until, by):
    desk = new_desk()
    for events in folds:
        desk.journal.append(*events)
    groups = defaultdict(list)
    for row in desk.rows():
        moment = parse_timestamp(row["timestamp"])
        if (since or moment) <= moment and (not until or moment < until):
            groups[row["tool_name"] if by == "tool" else f"{moment.astimezone(zone):%F}"].append(row)
    found = desk.report(by, zone, since=since, until=until)
    assert sorted(row["key"] for row in found.rows) == sorted(groups)
    for figures in found.rows:
        rows = groups[figures["key"]]
        ran = [row for row in rows if row["status"] in ("completed", "failed")]
        times = sorted(row["duration_ms"] if row["tool_ms"] is None else row["tool_ms"] for row in ran)
        assert (figures["calls"], figures["total_ms"], figures["max_ms"]) == (
            len(rows),
            sum(times),
            max(times, default=None),
        )
        assert figures["estimated_tokens"] == sum(row["tokens_total"] for row in rows)
        for status in ("failed", "blocked"):
            assert figures[status] == sum(row["status"] == status for row in rows)
        for name, share in (("p50_ms", 0.5), ("p95_ms", 0.95)):
            assert figures[name] == (pytest.approx(times[ceil(share * len(times)) - 1], rel=0.02) if times else None)
    without_roll_ups = SimpleNamespace(rows=desk.journal.reader().rows)
    assert report(History(without_roll_ups), by, Filters(since=since, until=until), zone, desk.prices()) == found
    desk.journal.close()


def test_a_duration_is_rounded_by_little(desk):
    sql = f"SELECT {DURATION_CLASS} FROM (SELECT ? AS tool_ms, 0 AS duration_ms, 'a' AS tool_name, 'failed' AS status)"
    for ms in (*range(12_000), *(7**power for power in range(15))):
        assert duration_of(desk.journal.reader().value(sql, (ms,))) == pytest.approx(ms, rel=0.015)


def test_every_grouping_adds_up_to_the_same(desk):
    truth = make_history(desk.claude, 8, chars=50)
    desk.read()
    cost = desk.figure("cost_usd")
    for by in ("day", "week", "month", "session", "project", "model", "host", "user"):
        rows = desk.report(by, ZoneInfo("Pacific/Chatham")).rows
        assert [sum(row[name] for row in rows) for name in TOKENS] == [truth[name] for name in TOKENS]
        assert sum(row["cost_usd"] for row in rows) == pytest.approx(cost)
    assert sum(desk.figure("calls", by="tool").values()) == truth["calls"]
    assert desk.figure(project="/srv/wiki") == desk.figure(by="project")["/srv/wiki"]


def test_usage_follows_the_zone_and_the_exact_bounds(desk):
    main = desk.transcript(at="2026-12-31T18:29:58Z").respond(usage(output=1)).respond(usage(output=20))
    desk.read(main.respond(usage(output=300)))
    india = ZoneInfo("Asia/Kolkata")
    assert desk.figure(by="month", zone=india) == {"2026-12": 1, "2027-01": 320}
    assert desk.figure(by="week", zone=india) == {"2026-W53": 321}
    assert (desk.figure(until=main.now), desk.figure(since=main.now)) == (21, 300)


def test_the_overview(desk):
    main = desk.transcript().respond(usage(10, 500, write=15, read=75))
    for path, has_failed in (("/a", False), ("/b", False), ("/b", False), ("/c", True)):
        main.call("Edit", {"file_path": path}, error=has_failed)
    desk.read(main)
    desk.journal.append(
        event(START, "asked", "request", "pending"),
        event(START, "asked", "permission", "pending"),
        event(START + timedelta(seconds=9), "asked", "answer", "completed", tool_ms=2000),
        event(START, "denied", "request", "blocked", rule="disks"),
    )
    found = overview(History(desk.journal.reader()), Filters(), UTC, desk.prices())
    assert (found.cache_hit_rate, found.permissions) == (0.75, {"requests": 1, "wait_ms": 7000})
    assert found.blocks == [{"rule": "disks", "blocks": 1}]
    assert found.files == [{"path": "/b", "edits": 2}, {"path": "/a", "edits": 1}]
