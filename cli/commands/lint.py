"""`audit lint`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from audit.app.catalogue import CATALOGUE
from audit.app.opening import configuration
from audit.code.groups import GROUPS
from audit.code.lint import covered_files, is_too_large
from audit.code.lint import lint as lint_file
from audit.code.model import CheckRun
from audit.rules.policy import Policy
from audit.system.home import Home
from cli import options
from cli.output import emit, say
from cli.progress import progress
from cli.table import styled
from cli.text import count, printable
from storage.errors import Failure
from storage.reader import Row

app = options.new_app()

Paths = Annotated[list[Path], typer.Argument(metavar="PATH…", exists=True, help="Files, or folders to go through.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", exists=True, dir_okay=False, help="Use this in place of `config.toml`."),
]


@app.command()
def lint(paths: Paths, config_file: ConfigFile = None, format: options.FormatOption = "table") -> None:
    """Run the code checks on files on disk, as in `audit lint src`. Exits with 1 on a finding."""
    config = configuration(Home.locate(), config_file)
    config_file = config_file or Home.locate().config_file
    policy = Policy(config, CATALOGUE.groups)
    if not any(policy.is_on(group.name, rule) for group in GROUPS for rule in group.rules(config)):
        raise Failure(f"{config_file} switches no code check on; run `audit rules enable php`, or give `--config`")
    run = CheckRun(config, policy, os.environ, os.getcwd())
    files = covered_files(run, map(str, paths))
    rows: list[Row] = [
        {"path": _shown(path), "line": finding.line, "rule": finding.rule, "message": finding.text}
        for path in progress(files, "Checking", len(files))
        for finding in lint_file(run, path, files[path])
    ]
    if format == "table":
        _print(rows)
    else:
        emit(rows, format, names=("path", "line", "rule", "message"))
    sys.stdout.flush()  # a CI log has the findings before their count
    for path in filter(is_too_large, files):
        say(f"{_shown(path)} is too large for the built-in checks.")
    say(f"{count(len(rows), 'finding')} in {count(len(files), 'file')} checked.")
    raise typer.Exit(bool(rows))


def _shown(path: str) -> str:
    return path.removeprefix(f"{os.getcwd()}/")


def _print(rows: list[Row]) -> None:
    """As compilers do, so that editors and CI systems link to the line."""
    for row in rows:
        place = printable(f"{row['path']}:{row['line']}:" if row["line"] else f"{row['path']}:")
        message = printable(row["message"], keep_lines=True).replace("\n", "\n    ")
        print(styled(place, "bold"), styled(printable(row["rule"]), "red"), message)
