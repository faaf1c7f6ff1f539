"""`audit handover`."""

import errno
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from audit.app import handover as scripts
from audit.app.handover_request import Request, leave
from audit.guard.handover_script import DECLINED
from audit.system.home import Home
from cli import opening, options
from cli.asking import confirm
from cli.columns import Column
from cli.output import emit, say
from cli.text import local_time, printable
from storage.errors import Failure, JournalError
from storage.journal import Journal

app = options.new_app(help="Scripts that the assistant prepares and you run.")

Name = Annotated[str, typer.Argument(help="The script's name, without `.sh`.", show_default=False)]

_STYLES = {"open": "yellow", "done": "green", "failed": "red", "untracked": "dim"}
_NAMES = ("name", "state", "created", "ran", "ran_by", "exit_code", "path")
_COLUMNS = (
    Column("name", lambda row: row["name"]),
    Column("state", lambda row: row["state"], style=lambda row: _STYLES[row["state"]]),
    Column("written", lambda row: row["created"] and local_time(row["created"])),
    Column("last run", lambda row: row["ran"] and local_time(row["ran"])),
    Column("by", lambda row: row["ran_by"]),
    Column("exit", lambda row: row["exit_code"], is_number=True),
)


@app.callback()
def handover() -> None:
    pass


@app.command()
def new(
    name: Name,
    why: Annotated[str, typer.Option(metavar="TEXT", help="Why this has to be done.")],
    rollback: Annotated[str, typer.Option(metavar="TEXT", help="How to take it back.")],
) -> None:
    """Write a script from the commands on stdin. Nothing is run.

    Example: `echo 'qm destroy 105' | audit handover new drop-105 --why 'replaced by 106' --rollback 'restore it'`
    """
    home, settings = Home.locate(), opening.config().handover
    if sys.stdin.isatty():
        say("Type the commands, and end them with Ctrl-D.")
    request = Request(name, sys.stdin.buffer.read(), why, rollback)
    try:
        path = scripts.create(settings, home, request)
    except OSError as error:
        if error.errno not in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise
        say(f"{settings.dir} cannot be written from here, as in a sandbox, so the request lies in {leave(request)}.")
        say("The hook after this call makes the script from it, and says so if it cannot.")
        say(f"Nothing was run. Report BLOCKED; the user checks and runs it with `audit handover run {name}`.")
        return
    with closing(Journal(home.journal)) as journal:
        scripts.record_creation(journal, path)
    print(path)
    say(f"Nothing was run. Report BLOCKED; the user checks and runs it with `audit handover run {path.stem}`.")


@app.command("list")
def list_(format: options.FormatOption = "table") -> None:
    """Show each script as open, done, failed or untracked."""
    settings = opening.config().handover
    with opening.reading() as reader:
        rows = scripts.listing(settings, reader)
    emit(rows, format, _COLUMNS, _NAMES)
    if not rows:
        say(f"There are no scripts in {settings.dir}.")


@app.command()
def run(name: Name) -> None:
    """Show a script, ask, and run exactly what was shown."""
    home, settings = Home.locate(), opening.config().handover
    path = scripts.find(settings, name)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Failure("nothing was run, because a person has to see and confirm the script; run this in a terminal")
    script = path.read_bytes()
    print(printable(scripts.for_checking(script, path, home), keep_lines=True))
    _warn_of_earlier_run(home.journal, path)
    if not confirm(f"Run {printable(str(path))} now?"):
        raise Failure("nothing was run; answer `y` to run it")
    code = scripts.run(script, path, home)
    with closing(Journal(home.journal)) as journal:
        scripts.record_run(journal, path, script, code)
    _say_how_it_ended(path, code)
    raise typer.Exit(bool(code))


@app.command(hidden=True)
def starting(journal_path: Path, script: Path) -> None:
    """A script that was started directly calls this. On a terminal, a second run needs a yes."""
    if _warn_of_earlier_run(journal_path, script) and sys.stdin.isatty() and not confirm("Run it again?"):
        say("Nothing was run.")
        raise typer.Exit(DECLINED)


@app.command(hidden=True)
def ended(journal_path: Path, script: Path, exit_code: int) -> None:
    """A script that was started directly calls this, perhaps under sudo and so with another home folder."""
    with closing(Journal(journal_path)) as journal:
        scripts.record_run(journal, script, script.read_bytes() if script.exists() else b"", exit_code)
    _say_how_it_ended(script, exit_code)


def _warn_of_earlier_run(journal_path: Path, script: Path) -> bool:
    """Whether there was one."""
    with suppress(JournalError), closing(Journal(journal_path)) as journal:
        if row := scripts.last_run(journal.reader(), script):
            say(f"It has been run before: at {local_time(row['ran'])}, with exit code {row['exit_code']}.")
            return True
    return False


def _say_how_it_ended(script: Path, code: int) -> None:
    say(f"{script.stem} failed with exit code {code}." if code else f"{script.stem} is done.")
