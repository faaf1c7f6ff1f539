"""Judging many commands against `shlex.split` alone, and one command as it grows. No command is run."""

import json
import shlex
from contextlib import suppress

from benchmarks.bench_hook import COMMANDS, real_text
from benchmarks.timing import command, medians, seconds, show, show_ratio

COUNT = 8_000


def everyday_commands():
    """As assistants write them: mostly one line, and now and then a file through a heredoc."""
    text = real_text(1_000_000)
    for n in range(COUNT):
        heredoc = f"cat > part{n}.py <<'END'\n{text[n * 100 :][:1000]}\nEND"
        yield heredoc if n % 5 == 0 else f"{COMMANDS[n % len(COMMANDS)]} # {n}"


def split_all(commands):
    for each in commands:
        with suppress(ValueError):
            shlex.split(each)


def run(machine):
    commands = list(everyday_commands())
    batch = machine.write("batch.jsonl", "".join(json.dumps({"command": each}) + "\n" for each in commands))
    ours, theirs = medians(
        3, lambda _: command(machine, "check", "--batch", batch)[0], lambda _: seconds(split_all, commands)
    )
    show("one command in a batch", ours / COUNT * 1e6, "µs")
    show_ratio(f"{COUNT:,} commands / shlex.split alone", ours, theirs)

    machine.worker()
    line = "; ".join(COMMANDS) + "\n"
    for size in (10_000, 100_000, 990_000):
        show(f"hook on {size // 1000} kB of commands", machine.bash(line * (size // len(line))).seconds * 1e3, "ms")
    for what, hostile in (("2 MB", "echo " + "x" * 2_000_000), ("5,000 layers", "echo " + "$(" * 5000)):
        show(f"hook on {what}, which asks", machine.bash(hostile).seconds, "s", at_most=1)
