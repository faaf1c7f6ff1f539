"""Every command and every hook event, on an empty journal and on a large one (BENCH_EVENTS, a million)."""

from contextlib import closing

from audit.assistants.claude.settings import EVENTS
from benchmarks.long_journal import fill
from benchmarks.timing import bare_python, command, medians, show, show_ratio
from tests.support.machine import Machine

ALL_GROUPS = """
[rules]
enable = ["backup-window", "task-completion", "direct-db", "loops", "delivery-gate", "php", "python-pipeline"]
[budget]
day_usd = 1000
"""
# Those that read the whole journal by their nature run once; so do those that build an index the first time.
ONCE = [
    "search first",
    "sync",
    "export",
    "verify",
    "verify --server",
    "replay",
    "rebuild",
    "prune --before 2001-01-01 --yes",
]
OFTEN = [
    *("--version", "install --no-import", "doctor", "worker status", "import", "sync", "server status", "rules"),
    *("log", "log --tool Write", "log --status blocked", "log --session s1", "log --target web6", "log --server"),
    *("show 1", "query last-calls", "query tokens-per-day", "search module21", "check ls", "handover list"),
    *("report", "report --by day", "report --by tool", "report --by session", "report --html report.html"),
    *("history a.py", "diff a.py", "undo --dry-run", "restore a.py --version 1"),
]
CALL = {"tool_name": "Bash", "tool_input": {"command": "git status --short"}}
FIELDS = {
    "UserPromptSubmit": {"prompt": "Go on."},
    "PreToolUse": CALL,
    "PermissionRequest": CALL,
    "PermissionDenied": CALL | {"reason": "no"},
    "PostToolUse": CALL | {"tool_response": {"stdout": "M a.py"}},
    "PostToolUseFailure": CALL | {"error": "Exit code 1"},
    "PostToolBatch": {"tool_calls": [CALL | {"tool_use_id": "t0", "tool_response": "M a.py"}]},
    "Stop": {"last_assistant_message": "Done."},
}


def _hook(machine, event):
    def timer(n):
        id = {"tool_use_id": f"t{n}"} if "tool_name" in FIELDS.get(event, ()) else {}
        return machine.hook(event, **FIELDS.get(event, {}), **id).seconds

    return timer


def _compare(line, rounds, empty, large):
    runs = [sorted(command(each, *line.split()) for _ in range(rounds))[rounds // 2] for each in (empty, large)]
    (small_seconds, small_mb), (seconds, mb) = runs
    show(f"audit {line}", seconds, "s", note=f"{mb:4.0f} MB; empty: {small_seconds:.2f} s, {small_mb:.0f} MB")


def _restore_from_the_server(lost):
    with closing(Machine(lost.root / "restored")) as restored:
        restored.env["AUDIT_SERVER_URL"] = lost.env["AUDIT_SERVER_URL"]
        seconds, mb = command(restored, "server", "restore")
    show("audit server restore", seconds, "s", note=f"{mb:4.0f} MB")


def run(large):
    fill(large)
    with closing(Machine(large.root / "empty").install()) as empty:
        for machine in (empty, large):
            machine.configure(ALL_GROUPS)
            machine.env["AUDIT_SERVER_URL"] = f"sqlite:///{machine.root}/server.db"
            machine.prompt("Write a.py.")
            for text in ("a = 1\n", "a = 2\n"):
                machine.write_by_tool("a.py", text)
        for line in ONCE:
            _compare(line, 1, empty, large)
        for line in OFTEN:
            _compare(line, 3, empty, large)
        _restore_from_the_server(large)
        for event in EVENTS:
            on_large, on_empty, bare = medians(60, _hook(large, event), _hook(empty, event), bare_python)
            show_ratio(f"{event}, all groups on / bare Python (empty: {on_empty / bare:.2f})", on_large, bare, 1.3)
