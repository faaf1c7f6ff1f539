"""Beside other tools of this field, where they are on the PATH: `npm install -g cc-safety-net ccusage`."""

import json
import os
import shutil
import subprocess

from benchmarks.bench_history import SESSIONS
from benchmarks.bench_hook import COMMANDS
from benchmarks.timing import medians, seconds, show, show_ratio
from tests.support.transcripts import make_history

DAILY = ("ccusage", "daily", "--json", "--offline", "--timezone", "UTC")


def peer(machine, *argv, stdin=""):
    options = {"env": machine.env | {"PATH": os.environ["PATH"]}, "cwd": machine.project, "check": True}
    return subprocess.run(argv, input=stdin.encode(), capture_output=True, **options).stdout


def show_lead(what, ours, theirs, at_least=None):
    show(what, theirs / ours, "x", at_least=at_least, note=f"{ours * 1e3:,.1f} ms against {theirs * 1e3:,.1f} ms")


def guard(machine):
    def ours(n):
        return machine.bash(f"{COMMANDS[n % len(COMMANDS)]} # {n}").seconds

    def theirs(n):
        call = machine.payload("PreToolUse", tool_name="Bash", tool_input={"command": COMMANDS[n % len(COMMANDS)]})
        return seconds(peer, machine, "cc-safety-net", "hook", "--coding-cli", stdin=json.dumps(call))

    machine.worker()
    show_lead("hook before a command, faster than cc-safety-net", *medians(60, ours, theirs), at_least=5)


def usage(machine):
    def ours(*arguments):
        return lambda _: seconds(machine.audit, *arguments)

    def theirs(_):
        return seconds(peer, machine, *DAILY)

    truth = make_history(machine.claude, SESSIONS)
    assert json.loads(peer(machine, *DAILY))["totals"]["outputTokens"] == truth["output_tokens"], "it read less"
    first = seconds(machine.audit, "import")
    report, again, scan = medians(7, ours("report", "--by", "day", "--format", "json"), ours("import"), theirs)
    show_ratio("first import / one ccusage report", first, scan)
    show_lead("daily report, faster than ccusage", report, scan)
    show_lead("import with nothing new, faster than ccusage", again, scan)


def run(machine):
    for program, compare in {"cc-safety-net": guard, "ccusage": usage}.items():
        if shutil.which(program):
            compare(machine)
        else:
            print(f"     skipped: {program} is not on the PATH")
