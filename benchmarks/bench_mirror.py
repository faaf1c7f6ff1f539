"""The mirror of a large project: building it, a call with the watch, a scan, and the worker's memory."""

import shutil
import time
from pathlib import Path

from audit.files.mirror.shelf import Shelf, lock_of
from audit.hook import control
from benchmarks.bench_hook import real_text
from benchmarks.timing import bare_python, command, medians, seconds, show, show_ratio
from storage.disk import is_locked
from storage.mirror import cache

GIVEN = {"command": "python3 generate.py"}


def run(machine):
    text, names = real_text(4_000_000), []
    for count in (50_000, 200_000):
        for number in range(len(names), count):
            names.append(f"p{number // 400}/m{number // 20 % 20}/f{number}.py")
            machine.write(names[-1], f"# {number}\n{text[number % 2000 * 2000 :][:2000]}")
        measure(machine, names)
    remove_and_undo(machine, 50)


def measure(machine, names):
    of, shelf = f"{len(names):,} files", Shelf(machine.home)
    control.stop(machine.home)
    shelf.clear()
    took = seconds(start_session, machine)
    show(f"building the mirror of {of}", took, "s", note=f"{sum(map(cache.size, shelf.files())) / 1e6:.0f} MB")

    def call(number, changed):
        id = machine.new_id()
        before = machine.before("Bash", GIVEN, id).seconds
        for name in names[number * 3 :][:changed]:
            machine.write(name, f"generated {id}")
        return (before + machine.after("Bash", GIVEN, id).seconds) / 2

    quiet, busy, bare = medians(21, lambda number: call(number, 0), lambda number: call(number, 3), bare_python)
    show_ratio(f"hook in {of}, none changed / bare Python", quiet, bare, 1.3)
    show_ratio("the same, 3 changed", busy, bare)
    control.stop(machine.home)
    machine.hook("PreCompact")
    machine.hook("PreCompact")
    show("a new worker's first call, with a scan", call(0, 0) * 2, "s")
    show("the idle worker (PSS)", megabytes_of(control.worker_pid(machine.home)), "MB", at_most=80)


def start_session(machine):
    """Until the job that builds the mirror has come and gone."""
    machine.worker()
    file = Shelf(machine.home).file_of(str(machine.project))
    while not is_locked(Path(f"{file}.watching")):
        time.sleep(0.01)
    is_locked(Path(f"{file}.watching"), 600)
    is_locked(lock_of(file), 600)


def remove_and_undo(machine, folders):
    machine.prompt("Remove them.")
    machine.before("Bash", GIVEN, "rm")
    for number in range(folders):
        shutil.rmtree(machine.project / f"p{number}")
    show(f"hook after removing {folders * 400:,} files", machine.after("Bash", GIVEN, "rm").seconds, "s")
    took, megabytes = command(machine, "undo", "--yes")
    show("audit undo of it", took, "s", note=f"{megabytes:.0f} MB")
    assert all(len(list(machine.project.glob(f"p{number}/*/*.py"))) == 400 for number in range(folders))


def megabytes_of(pid):
    pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    lines = (line for each in pids for line in Path(f"/proc/{each}/smaps_rollup").read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1e3
