"""A scratch machine that shows what is typed into it."""

import os
import shlex
import subprocess

from rich.console import Console

from tests.support.machine import Machine


class Stage(Machine):
    console = Console(markup=False, highlight=False)

    def __init__(self, root):
        super().__init__(root)
        self.env |= {name: os.environ[name] for name in ("TERM", "NO_COLOR", "COLUMNS") if name in os.environ}
        self.env["AUDIT_SERVER_URL"] = f"sqlite:///{self.root}/server.db"

    def narrate(self, text):
        self.console.print(f"\n{text}", style="italic")

    def show(self, *arguments, code=0):
        arguments = list(map(str, arguments))
        self.console.print(f"\n$ audit {shlex.join(arguments)}", style="bold cyan")
        done = subprocess.run([self.command, *arguments], env=self.env, cwd=self.project)
        assert done.returncode == code, f"audit {arguments[0]} exited with {done.returncode}"
