"""A machine whose hooks and commands run in the test's own process, and whose shell edits really happen.

Every command that is run here names only files inside the scratch project.
"""

import os
import stat
import subprocess
from contextlib import chdir

from typer.testing import CliRunner

from cli.main import app
from storage.errors import Failure
from tests.support.inline import InlineMachine

REPOSITORY = "git init -qb main; git add -A; git commit -qm one"

_AUTHOR = {f"GIT_{who}_{what}": "dev@example.org" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Desk(InlineMachine):
    def audit(self, *arguments, code=0, stdin=""):
        with chdir(self.project):
            result = CliRunner().invoke(app, list(map(str, arguments)), stdin, self.env)
        if not isinstance(result.exception, Failure | SystemExit | None):
            raise result.exception
        err = result.stderr + (str(result.exception) if isinstance(result.exception, Failure) else "")
        assert code in (None, result.exit_code), result.stdout + err
        return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, err)

    def run(self, command, check=True):
        done = subprocess.run(["bash", "-c", command], cwd=self.project, env=self.env | _AUTHOR, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace")

    def shell(self, command, check=True, **fields):
        return self.call("Bash", {"command": command}, effect=lambda: self.run(command, check), **fields)

    def script(self, lines, **fields):
        """A command whose words tell nothing."""
        return self.call("Bash", {"command": "./tool"}, effect=lambda: self.run(lines), **fields)

    def changed(self):
        rows = self.sql("SELECT DISTINCT file_path FROM file_changes WHERE changed")
        return {os.path.relpath(row["file_path"], self.project) for row in rows}

    def tree(self):
        """Every path of the project but Git's own, with its mode and its bytes or where it points."""

        def entry(path):
            mode = path.lstat().st_mode
            return mode, path.read_bytes() if stat.S_ISREG(mode) else stat.S_ISLNK(mode) and os.readlink(path)

        found = (path for path in self.project.rglob("*") if ".git" not in path.parts)
        return {str(path.relative_to(self.project)): entry(path) for path in found}

    def versions(self, name):
        sql = "SELECT hex(file_content) AS bytes FROM file_backup_history WHERE file_path = :path ORDER BY version"
        return [
            bytes.fromhex(row["bytes"]) for row in self.json("query", sql, "--param", f"path={self.project / name}")
        ]

    def skipped(self, name):
        return [row["note"] for row in self.json("history", name) if row["version"] is None]
