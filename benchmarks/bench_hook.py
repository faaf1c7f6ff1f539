"""A hook's latency as a multiple of a bare Python start, and the worker's memory."""

import re
import time
from pathlib import Path

from benchmarks.timing import bare_python, medians, show, show_ratio

COMMANDS = [
    "git status --short && git diff --stat",
    "ssh pve1 'pct exec 104 -- systemctl status nginx | head -n 20'",
    "cd /srv/app && python -m pytest -x -q tests/test_orders.py 2>&1 | tail -n 30",
    "for f in $(find . -name '*.php' -newer composer.json); do php -l \"$f\"; done",
]


def real_text(size):
    """Source code from Python's own library."""
    sources = sorted(Path(re.__file__).parents[1].glob("*.py"))
    return "".join(path.read_text(errors="replace") for path in sources)[:size]


def pss_mb(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    own = re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
    return int(own[1]) / 1000 + sum(map(pss_mb, children))


def run(machine):
    text = real_text(1_000_000)
    machine.worker()

    def given(n):
        return {"command": f"{COMMANDS[n % len(COMMANDS)]} # {n}"}

    def before(n):
        return machine.before("Bash", given(n), f"t{n}").seconds

    def after(n):
        return machine.after("Bash", given(n), f"t{n}", {"stdout": text[n * 2000 :][:2000]}).seconds

    def write(size):
        def timer(n):
            id, call = machine.new_id(), {"file_path": str(machine.project / "a.py"), "content": f"#{n}\n{text[:size]}"}
            first = machine.before("Write", call, id).seconds
            machine.write("a.py", call["content"])
            return (first + machine.after("Write", call, id, {"content": call["content"]}).seconds) / 2

        return timer

    def paced(timer, pause):
        return lambda n: time.sleep(pause) or timer(n + 1000 * pause)

    def cold(n):
        machine.close()
        took = before(n + 500)
        machine.close()
        return took

    *times, bare = medians(200, before, after, write(20_000), bare_python)
    for what, took, limit in zip(
        ("before a command", "after a command", "around a 20 KB Write"), times, (1.25, 1.25, 1.35), strict=True
    ):
        show_ratio(f"hook {what} / bare Python", took, bare, limit)
    show_ratio(
        "hook after 6 s of quiet / bare Python after the same", *medians(9, paced(before, 6), paced(bare_python, 6))
    )
    show_ratio("hook around a 1 MB Write / bare Python", *medians(7, write(1_000_000), bare_python), 3.5)
    if Path("/proc/self/smaps_rollup").exists():
        show("idle worker, all processes (PSS)", pss_mb(machine.worker()), "MB", at_most=80)
    show_ratio("first hook, no worker / bare Python", *medians(7, cold, bare_python), 14)
