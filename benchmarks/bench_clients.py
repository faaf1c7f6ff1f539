"""The other clients' hooks, as a multiple of what their shell takes to start bare Python."""

import json
import shlex
import subprocess
import sys

from benchmarks.bench_hook import COMMANDS, real_text
from benchmarks.timing import medians, seconds, show_ratio
from tests.support.other_hooks import OTHERS, SHELLS, Hooks

ROUNDS = 200


def run(machine):
    for name in OTHERS:
        measure(Hooks(machine, name).install(), real_text(ROUNDS * 2000))


def measure(hooks, text):
    machine, transcript = hooks.machine, hooks.machine.root / "rollout.jsonl"
    argv = {event: hooks.argv(event) for event in ("PreToolUse", "PostToolUse")}
    machine.worker()

    def started(argv, data):
        return seconds(subprocess.run, argv, input=data, capture_output=True, env=machine.env)

    def hook(event, n, **fields):
        call = hooks.call(SHELLS[hooks.name], {"command": f"{COMMANDS[n % len(COMMANDS)]} # {n}"}, f"t{n}")
        data = hooks.payload(event, session_id=hooks.name, transcript_path=str(transcript), **call, **fields)
        return started(argv[event], data)

    def after(n):
        """Codex's hook finds the exit code in the session file, which grows."""
        output = text[n * 2000 :][:2000]
        item = {"type": "CommandExecution", "id": f"t{n}", "exit_code": 0, "aggregated_output": output}
        with transcript.open("a") as file:
            print(json.dumps({"payload": {"type": "item_completed", "item": item}}, separators=(",", ":")), file=file)
        return hook("PostToolUse", n, **hooks.outcome(output))

    def bare(_):
        return started(["bash", "-c", shlex.join([sys.executable, "-IS", "-c", "pass"])], b"")

    *times, floor = medians(ROUNDS, lambda n: hook("PreToolUse", n), after, bare)
    for moment, took in zip(("before", "after"), times, strict=True):
        show_ratio(f"{hooks.name}: hook {moment} a command / bare Python through bash", took, floor, 1.25)
