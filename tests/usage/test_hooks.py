"""Usage arrives with the hooks, and the budget reads it."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.transcripts import Transcript, usage
from tests.support.waiting import eventually

TOKENS_PER_DOLLAR = 1_000_000 / 15


def spend(machine, dollars, session="s1", event="Stop", at=None, **fields):
    before = output(machine)
    main = Transcript(machine.claude, session, machine.project, at or datetime.now(UTC))
    tokens = round(dollars * TOKENS_PER_DOLLAR)
    main.respond(usage(output=tokens), seconds=0, **fields).save()
    machine.hook(event, session=session)
    await_output(machine, before + tokens)


def output(machine):
    return machine.sql("SELECT COALESCE(SUM(output_tokens), 0) AS tokens FROM token_usage")[0]["tokens"]


def await_output(machine, expected):
    eventually(lambda: output(machine) == expected)
    assert output(machine) == expected


@pytest.mark.parametrize(("event", "padding"), [("Stop", 0), ("SubagentStop", 0), ("SessionEnd", 2_000_000)])
def test_a_session_and_its_subagents_are_read_but_no_text(machine, event, padding):
    main = Transcript(machine.claude, "s1", machine.project).prompt("x" * padding).respond(usage(output=1)).save()
    main.subagent("a").respond(usage(output=20)).save()
    for session, tokens in (("s1", 300), ("another", 4000)):
        flat = Transcript(machine.claude, session, machine.project, agent="b").respond(usage(output=tokens))
        flat.path = main.path.with_name(f"agent-{tokens}.jsonl")
        flat.save()
    machine.hook(event)
    await_output(machine, 321)
    assert machine.rows() == []


@pytest.mark.parametrize("path", ["/nowhere/s1.jsonl", "a\0.jsonl", "/" + "x" * 5000 + ".jsonl", 7, None], ids=range(5))
def test_a_missing_transcript_is_no_fault(machine, path):
    assert machine.stop(transcript_path=path).body == {}
    machine.close()
    assert not machine.home.error_log.exists()


def test_a_session_budget_warns_once_and_then_asks(machine):
    machine.configure("[budget]\nsession_usd = 10")
    spend(machine, 7.9)
    assert machine.bash("ls").body == {}
    spend(machine, 0.3)
    warning = machine.bash("ls")
    assert (warning.decision, "$8.20" in warning.to_assistant, "82%" in warning.to_user) == ("pass", True, True)
    assert machine.bash("ls").body == {}
    spend(machine, 2, event="PostToolBatch")
    assert [machine.bash("ls", session=session).decision for session in ("s1", "s1", "s2")] == ["ask", "ask", "pass"]


def test_a_day_budget_counts_all_of_todays_sessions(machine):
    machine.configure("[budget]\nday_usd = 10")
    machine.env["TZ"] = f"NOON{datetime.now(UTC).hour - 12}"
    spend(machine, 50, "old", at="2026-01-05T10:00:00Z")
    spend(machine, 6, "s1")
    assert machine.bash("ls").body == {}
    spend(machine, 6, "s2")
    assert "day_usd" in machine.bash("ls", session="s3").to_assistant


def test_a_spent_budget_does_not_change_what_check_says_of_a_command(machine):
    machine.configure("[budget]\nday_usd = 1")
    machine.env["TZ"] = f"NOON{datetime.now(UTC).hour - 12}"
    spend(machine, 6)
    assert "PASS" in machine.audit("check", "ls").stdout
    payload = json.dumps({"tool_name": "Bash", "tool_input": {"command": "ls"}})
    assert "day_usd" in machine.failure("check", "--payload", "-", stdin=payload)


def test_a_budget_says_what_it_cannot_count(machine):
    machine.configure("[budget]\nsession_usd = 1")
    spend(machine, 50, model="house")
    assert ["unpriced house" in machine.bash("ls").to_user for _ in range(2)] == [True, False]
