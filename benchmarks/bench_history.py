"""Import and reports on a history of 900 sessions, and reports on ten times as much."""

import itertools
import os
import shutil
from contextlib import closing

from benchmarks.timing import bare_python, command, medians, show, show_ratio
from tests.support.machine import Machine
from tests.support.transcripts import Transcript, make_history

SESSIONS = 900
REPORTS = {"daily report": ("--by", "day", "--tz", "Europe/Berlin", "--format", "json"), "overview": ()}


def timer(machine, *arguments):
    return lambda _: command(machine, *arguments)[0]


def hooks_during_an_import(machine):
    machine.worker()
    os.sync()  # or a hook's commit waits for the generated history to reach the disk
    with machine.start("import") as process:
        running = itertools.takewhile(lambda _: process.poll() is None, itertools.count())
        return sorted(machine.bash(f"git log -n {number}").seconds for number in running)


def write_long_line(transcript):
    """In pieces, since a process's peak memory starts from its parent's."""
    transcript.write(b'{"type": "user", "message": {"content": "')
    for _ in range(50):
        transcript.write("one emoji in a line 😀\\n".encode() * 38_500)
    transcript.write(b'"}}\n')


def run(machine):
    make_history(machine.claude, SESSIONS)
    size = sum(path.stat().st_size for path in machine.claude.rglob("*.jsonl")) / 1e6
    seconds, megabytes = command(machine, "import")
    show(f"first import of {size:.0f} MB", seconds, "s")
    show("  its largest process", megabytes, "MB", at_most=200)
    show_ratio("import with nothing new / bare Python", *medians(7, timer(machine, "import"), bare_python))

    with closing(Machine(machine.root / "busy").install()) as busy:
        busy.env["CLAUDE_CONFIG_DIR"] = str(machine.claude)
        times = hooks_during_an_import(busy)
        show("slowest hook during an import", times[-1] * 1e3, "ms", at_most=100, note=f"of {len(times)}")
    shutil.rmtree(busy.root)

    with closing(Machine(machine.root / "long").install()) as long:
        write_long_line(Transcript(long.claude))
        show("import of a 50 MB line", command(long, "import")[1], "MB", at_most=200)

    with closing(Machine(machine.root / "larger").install()) as larger:
        make_history(larger.claude, 10 * SESSIONS, chars=20)  # reports read no text
        command(larger, "import")
        for name, arguments in REPORTS.items():
            once, tenfold, bare = medians(
                9, timer(machine, "report", *arguments), timer(larger, "report", *arguments), bare_python
            )
            show_ratio(f"{name} / bare Python", once, bare)
            show_ratio(f"{name} on ten times the history / on once", tenfold, once, at_most=2)
