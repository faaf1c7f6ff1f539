"""Hooks with every workflow rule on, on a journal of a million events and on an empty one."""

from contextlib import closing

from benchmarks.long_journal import EVENTS, RESULT, fill
from benchmarks.timing import bare_python, medians, seconds, show, show_ratio
from tests.support.machine import Machine

STATUS = "mcp__mcp-tasks__tasks_status"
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
