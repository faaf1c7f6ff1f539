"""A journal of BENCH_EVENTS events, by default a million: a year's work, up to now."""

import multiprocessing
import os
import re
from contextlib import closing
from itertools import islice

from audit.recording.attaching import attach
from storage.call_facts import tool_request
from storage.clock import now_us
from storage.event import NewEvent
from storage.journal import Journal, insert_new

EVENTS = int(os.environ.get("BENCH_EVENTS", 1_000_000))
RESULT = "mcp__mcp-tasks__tasks_result"

_EVENTS_PER_SESSION, _BATCH, _PAUSE_US = 2000, 20_000, 30_000_000


def _work(number, project):
    """One call of a working day; every twentieth saves a task's result."""
    if number % 20 == 0:
        return RESULT, {"id": number, "response": "done"}
    if number % 20 < 5:
        return "Edit", {"file_path": f"{project}/src/module{number % 300}.py", "old_string": "a", "new_string": "b"}
    command = ("pytest -q tests/test_{}.py", "git log -n {}", "ssh web{} uptime", "grep -rn name{} src")[number % 4]
    return "Bash", {"command": command.format(number % 40 if "ssh" in command else number)}


def _history(machine):
    start = now_us() - EVENTS * _PAUSE_US
    for seq in range(EVENTS):
        number, is_answer = divmod(seq, 2)
        tool, given = _work(number, machine.project)
        facts = {"session": f"old{seq // _EVENTS_PER_SESSION}", "project": str(machine.project)}
        event = NewEvent("PostToolUse" if is_answer else "PreToolUse", facts, time_us=start + seq * _PAUSE_US)
        call = {"tool": tool, "id": f"t{number}"}
        if is_answer:
            call |= {"stage": "answer", "status": "failed" if number % 13 == 1 else "completed"}
            call["response"] = attach(event, {"tool_response": "ok"})
        else:
            call |= {"stage": "request", "status": "pending", "request": attach(event, tool_request(tool, given))}
        if tool == "Bash":
            call["targets"] = re.findall(r"^ssh (\w+)", given["command"])
        facts["calls"] = [call]
        yield event


def fill(machine):
    """In a process of its own, since the peak memory of each later command starts from its parent's."""
    filling = multiprocessing.get_context("fork").Process(target=_fill, args=[machine])
    filling.start()
    filling.join()
    assert filling.exitcode == 0


def _fill(machine):
    with closing(Journal(machine.journal)) as journal:
        history = _history(machine)
        for _ in range(0, EVENTS, _BATCH):
            with journal.transaction() as reader:
                insert_new(reader, list(islice(history, _BATCH)))
        journal.catch_up()
        journal.checkpoint()
