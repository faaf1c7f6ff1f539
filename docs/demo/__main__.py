"""`make demo`: a morning's work goes through the registered hooks of a scratch machine, and is then looked at."""

import os
import shlex
import subprocess
import tempfile
from contextlib import closing

from rich.console import Console

from docs.demo.sample_pages import NGINX_LOG, history
from tests.support.machine import Machine

DESTROY = 'ssh pve1 "zfs list; sudo pct exec 104 -- zfs destroy tank/vm"'  # only ever judged

console = Console(markup=False, highlight=False)


def tell(title, text):
    console.print()
    console.rule(title)
    console.print(text, style="italic")


def show(machine, *arguments, code=0):
    console.print(f"\n$ audit {shlex.join(arguments)}", style="bold cyan")
    terminal = {name: os.environ[name] for name in ("TERM", "NO_COLOR", "COLUMNS") if name in os.environ}
    done = subprocess.run([machine.command, *arguments], env=machine.env | terminal, cwd=machine.project)
    assert done.returncode == code, f"audit {arguments[0]} exited with {done.returncode}"


def record(machine):
    machine.prompt("The shop answers with 502. Find out why, and free some space on pve1.")
    machine.call("Bash", {"command": "ssh web1 tail /var/log/nginx/error.log"}, {"stdout": NGINX_LOG})
    machine.call("Bash", {"command": "ssh db1 mysql -ushop -pK7wq2Lx9 -e status"})
    machine.bash(DESTROY)
    machine.stop("nginx points at the socket of PHP 8.1. I may not destroy tank/vm.")
    tell("Record", "Every prompt and call is in the journal. The database password is not.")
    show(machine, "log")


def block(machine):
    tell("Block", "The guard reads every layer of a command. Nothing is run here.")
    show(machine, "check", DESTROY, code=1)


def undo(machine):
    machine.write("shop.ini", "currency = EUR\n")
    machine.write("notes/prices.md", "Three days of work, never committed.\n")
    machine.write("migrate.sh", "sed -i.bak s/EUR/CHF/ shop.ini\nrm -r notes\n")
    machine.prompt("Switch the shop to Swiss francs.")
    script = ["sh", "migrate.sh"]
    machine.call(
        "Bash", {"command": " ".join(script)}, effect=lambda: subprocess.check_call(script, cwd=machine.project)
    )
    machine.stop("The shop charges francs now.")
    tell("Undo", "A script has edited a setting, and deleted notes that were in no commit.")
    show(machine, "undo", "--yes")
    assert (machine.project / "notes/prices.md").exists()


def look(machine):
    history(machine)
    tell("Look", "The month before the install is imported from the assistant's transcripts.")
    show(machine, "report", "--by", "model")
    show(machine, "search", "fpm.sock")


with tempfile.TemporaryDirectory(prefix="demo-") as folder, closing(Machine(folder).install()) as machine:
    for scene in (record, block, undo, look):
        scene(machine)
console.print("\nNext, docs/first-steps.md does the same with your own assistant.")
