"""Hooks with every workflow rule on, on a journal of a million events and on an empty one."""

import os
from contextlib import closing

from audit.claude.events import attach, tool_request
from benchmarks.timing import bare_python, medians, seconds, show, show_ratio
from storage.clock import now_us
from storage.event import NewEvent
from storage.journal import Journal, insert_new
from tests.support.machine import Machine

EVENTS = int(os.environ.get("BENCH_EVENTS", 1_000_000))
STATUS, RESULT = "mcp__mcp-tasks__tasks_status", "mcp__mcp-tasks__tasks_result"
RULES = """
[rules]
enable = ["task-completion", "direct-db", "loops", "delivery-gate"]

[[require]]
id = "tests-before-push"
before = { program = "git", subcommand = "push" }
needs = { program = "pytest" }
scope = "project"
since_change = true

[[require]]
id = "tests-before-stop"
before = "Stop"
needs = { program = "pytest" }
scope = "session"
since_change = true
"""
_EVENTS_PER_SESSION, _BATCH = 2000, 20_000


def _work(number, project):
    """One call of a working day; every twentieth saves a task's result."""
    if number % 20 == 0:
        return RESULT, {"id": number, "response": "done"}
    if number % 20 < 5:
        return "Edit", {"file_path": f"{project}/src/module{number % 300}.py", "old_string": "a", "new_string": "b"}
    command = ("pytest -q tests/test_{}.py", "git log -n {}", "ssh web{} uptime", "grep -rn name{} src")[number % 4]
    return "Bash", {"command": command.format(number)}


def _history(machine):
    start = now_us() - EVENTS * 1000
    for seq in range(EVENTS):
        number, is_answer = divmod(seq, 2)
        tool, given = _work(number, machine.project)
        facts = {"session": f"old{seq // _EVENTS_PER_SESSION}", "project": str(machine.project)}
        event = NewEvent("PostToolUse" if is_answer else "PreToolUse", facts, time_us=start + seq * 1000)
        call = {"tool": tool, "id": f"t{number}"}
        if is_answer:
            call |= {"stage": "answer", "status": "failed" if number % 13 == 1 else "completed"}
            call["response"] = attach(event, {"tool_response": "ok"})
        else:
            call |= {"stage": "request", "status": "pending", "request": attach(event, tool_request(tool, given))}
        facts["calls"] = [call]
        yield event


def fill(machine):
    with closing(Journal(machine.journal)) as journal:
        history = _history(machine)
        for _ in range(0, EVENTS, _BATCH):
            with journal.transaction() as reader:
                insert_new(reader, (event for _, event in zip(range(_BATCH), history, strict=False)))
        journal.catch_up()
        journal.checkpoint()


def _timers(machine):
    def decided(expected, reply):
        assert reply.decision == expected, reply
        return reply.seconds

    def complete(id):
        return machine.before(STATUS, {"id": id, "status": "completed"})

    return {
        "an ordinary command": lambda n: decided("pass", machine.bash(f"git status --short # {n}")),
        "git push, untested": lambda n: decided("deny", machine.bash(f"git push # {n}")),
        "a task with a result": lambda _: decided("pass", complete(20)),
        "a task without one": lambda n: decided("deny", complete(-1 - n)),
        "Stop": lambda n: decided("deny", machine.stop(f"I have renamed {n} functions, and the docs are up to date.")),
    }


def _turn(machine):
    """The event that ends each of the assistant's messages."""
    machine.hook("PostToolBatch", tool_calls=[])


def run(machine):
    fill(machine)
    with closing(Machine(machine.root / "empty").install()) as empty:
        empty.call(RESULT, {"id": 20, "response": "done"})
        for each in (machine, empty):
            each.worker()
            each.write_by_tool("a.py", "a = 1\n")
            each.configure(RULES)
        large, small = _timers(machine), _timers(empty)
        show(f"first miss on {EVENTS:,} events, with no index yet", large["a task without one"](1), "s")
        show("audit doctor, which builds the index", seconds(machine.audit, "doctor", code=None), "s")
        for what in large:
            turns = (lambda _: _turn(machine) or _turn(empty) or 0, bare_python)
            on_large, on_small, _, bare = medians(100, large[what], small[what], *turns)
            show_ratio(f"{what} / bare Python", on_large, bare, 1.3)
            show_ratio("  on that journal / on an empty one", on_large, on_small, 1.15)
