"""`audit ui` on a million events: each page as the server answers it, a new call, and the server's memory."""

import re
import time
from pathlib import Path

from benchmarks.long_journal import EVENTS, fill
from benchmarks.timing import medians, seconds, show
from tests.support.browser import serving
from tests.support.waiting import eventually

MIDDLE = EVENTS // 4
PAGES = (
    *("/", "/?skip=300", "/sessions/old7", "/calls", f"/calls?before={MIDDLE}", f"/calls/{MIDDLE}", "/files"),
    *("/calls?target=web6", "/calls?target=*", "/calls?verdict=deny", "/calls?status=rejected", "/calls?tool=Rare"),
    *("/search?q=uptime", "/search?q=name123", "/usage", "/usage?since=400d", "/usage?by=session", "/usage?by=block"),
    "/usage?since=400d&assistant=claude&tz=Asia/Kolkata",
)


def run(machine):
    fill(machine)
    machine.audit("search", "uptime")
    measure(machine)


def measure(machine):
    with serving(machine) as site:
        for path in PAGES:
            (took,) = medians(3, lambda _, path=path: seconds(site.text, path))
            show(path, took, "s", at_most=0.3)
        edition = site.text("/edition")
        machine.bash("echo just-now", session="old7")
        started = time.perf_counter()
        assert eventually(lambda: site.text("/edition") != edition)  # the hook folds after its answer
        assert "just-now" in site.text("/sessions/old7")
        show("a new call, beyond the 0.3 s between two looks", time.perf_counter() - started, "s", at_most=0.7)
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{site.pid}/status").read_text())
        show("the server's peak memory", int(peak[1]) / 1e3, "MB", at_most=100)
