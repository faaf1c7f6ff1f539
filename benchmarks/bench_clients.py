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
        fields |= {"session_id": hooks.name, "transcript_path": str(transcript), "turn_id": f"turn{n // 10}"}
        data = hooks.payload(event, **call, **fields)
        return started(argv[event], data)

    def note(**payload):
        """Codex's hooks find the folder and the exit code in the session file, which grows."""
        with transcript.open("a") as file:
            print(json.dumps({"payload": payload}, separators=(",", ":")), file=file)

    def before(n):
        note(type="function_call", call_id=f"t{n}", arguments='{"cmd": "ls"}')
        return hook("PreToolUse", n)

    def after(n):
        output = text[n * 2000 :][:2000]
        item = {"type": "CommandExecution", "id": f"t{n}", "exit_code": 0, "aggregated_output": output}
        note(type="item_completed", item=item)
        return hook("PostToolUse", n, **hooks.outcome(output))

    def bare(_):
        return started(["bash", "-c", shlex.join([sys.executable, "-IS", "-c", "pass"])], b"")

    *times, floor = medians(ROUNDS, before, after, bare)
    for moment, took in zip(("before", "after"), times, strict=True):
        show_ratio(f"{hooks.name}: hook {moment} a command / bare Python through bash", took, floor, 1.25)
