"""Saving many files, taking that back, and calls below a large `[[permissions]]` tree."""

import shutil

from benchmarks.bench_hook import real_text
from benchmarks.timing import bare_python, command, medians, show, show_ratio


def run(machine):
    machine.worker()
    remove_and_undo(machine)
    below_a_large_tree(machine)


def remove_and_undo(machine):
    text, given = real_text(4_000_000), {"command": "rm -r many"}
    for number in range(2000):
        machine.write(f"many/{number % 40}/{number}.py", text[number * 2000 :][:2000])
    machine.prompt("Remove them.")
    before = machine.before("Bash", given, "rm").seconds
    shutil.rmtree(machine.project / "many")
    show("hook before rm -r of 2,000 files of 2 kB", before, "s", at_most=1)
    show("hook after it", machine.after("Bash", given, "rm").seconds, "s", at_most=1)
    seconds, megabytes = command(machine, "undo", "--yes")
    show("audit undo of it", seconds, "s", note=f"{megabytes:.0f} MB")
    assert len(list(machine.project.glob("many/*/*.py"))) == 2000


def below_a_large_tree(machine):
    for folder in range(1000):
        (path := machine.project / f"site/{folder}").mkdir(parents=True)
        for number in range(100):
            (path / f"{number}.php").touch()
    machine.configure(f'[[permissions]]\npath = "{machine.project}/site"\nfile_mode = "664"\ndir_mode = "775"\n')

    for _ in range(3):  # until the mirror has taken them in
        machine.call("Bash", {"command": "make"})

    def after(line):
        return lambda _: machine.call("Bash", {"command": line}).seconds

    edit, reading, bare = medians(
        50, lambda n: machine.write_by_tool("site/0/new.php", f"<?php // {n}").seconds, after("ls site"), bare_python
    )
    show_ratio("hook after an edit below 100,000 files / bare Python", edit, bare, 1.5)
    show_ratio("hook after a command that only reads / bare Python", reading, bare, 1.5)
    show("hook after a command with unknown effects", *medians(3, after("composer install")), "s")
    show("audit permissions fix, 100,000 wrong files", command(machine, "permissions", "fix")[0], "s")
