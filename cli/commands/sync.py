"""`audit sync`."""

import time
from typing import Annotated

import typer

from audit.app import sync as shipping
from audit.config.server_address import required_address
from audit.system.home import Home
from cli import opening, options
from cli.output import warn
from cli.progress import progress_bar
from storage.errors import Failure

app = options.new_app()

_LONGEST_PAUSE_SECONDS = 300


@app.command()
def sync(
    watch: Annotated[bool, typer.Option("--watch", help="Keep running, and wait longer after each failure.")] = False,
    interval: Annotated[
        float, typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="With --watch: the pause between rounds.")
    ] = 5,
    system: Annotated[bool, typer.Option("--system", help="As root: every account's journal.")] = False,
) -> None:
    """Ship to the server what it lacks, exactly once. Silent on success, for cron."""
    if system:
        from audit.app import system_job

        (system_job.watch if watch else system_job.ship_all)()
        return
    required_address(Home.locate(), opening.config().server)
    if watch:
        _watch(interval)
    elif notice := _sync():
        warn(notice)


def _sync() -> str | None:
    with progress_bar("Shipping") as advance:
        return shipping.sync(Home.locate(), advance)


def _watch(interval: float) -> None:
    """Each message is said once, until another takes its place."""
    pause, said = interval, None
    while True:
        try:
            message, pause = _sync(), interval
        except Failure as failure:
            message, pause = str(failure), max(interval, min(pause * 2, _LONGEST_PAUSE_SECONDS))
        if message != said:
            warn(f"{message or 'the server is up to date'}")
        said = message
        time.sleep(pause)
