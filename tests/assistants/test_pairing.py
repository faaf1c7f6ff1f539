"""A client that gives up on a hook sends the next one, so the worker may finish them in any order."""

from contextlib import closing
from functools import partial
from itertools import permutations

import pytest

from storage.clock import now_us
from storage.errors import JournalBusy
from storage.reads import unanswered
from tests.support.inline import InlineMachine
from tests.support.other_hooks import SHELLS, Hooks

TURN = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


@pytest.fixture(params=["gemini", "copilot"])
def hooks(request, tmp_path):
    with closing(InlineMachine(tmp_path)) as machine:
        machine.assistant = request.param
        yield Hooks(machine, request.param)


def send(hooks, event, command="true", **fields):
    if "Tool" in event:
        fields |= hooks.call(SHELLS[hooks.name], {"command": command}, None) | hooks.outcome(command)
    hooks.machine.send(hooks.own_name(event), hooks.payload(event, prompt="go", **hooks.closing("done"), **fields))


def statuses(hooks, session="s1"):
    return [row["status"] for row in hooks.machine.rows() if row["tool_name"] and row["session_id"] == session]


def test_a_call_has_one_row_in_whatever_order_its_turns_hooks_end(hooks):
    for order in permutations(TURN):
        session, arrivals = " ".join(order), []
        for event in order:
            while len(arrivals) <= TURN.index(event):
                arrivals.append(now_us() + len(arrivals))
            hooks.machine.clock = partial(int, arrivals[TURN.index(event)])
            send(hooks, event, session_id=session)
        assert statuses(hooks, session) == ["completed"], order


def test_an_answer_finds_its_request_though_that_was_not_to_be_seen_yet(hooks, monkeypatch):
    """It waited in the spool, and the only open call was another."""
    send(hooks, "PreToolUse", "true refused")
    send(hooks, "PreToolUse", "true run")
    monkeypatch.setattr(unanswered, "awaited_id", lambda *_: hooks.machine.rows()[0]["tool_use_id"])
    send(hooks, "PostToolUse", "true run")
    assert statuses(hooks) == ["pending", "completed"]


def test_an_answer_finds_its_request_though_the_journal_cannot_be_read(hooks, monkeypatch):
    def busy(*_):
        raise JournalBusy("busy")

    send(hooks, "PreToolUse")
    monkeypatch.setattr(unanswered, "awaited_id", busy)
    send(hooks, "PostToolUse")
    assert statuses(hooks) == ["completed"]
