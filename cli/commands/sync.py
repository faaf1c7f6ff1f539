"""`audit sync`."""

import time
from typing import Annotated

import typer

from audit.home import Home
from audit.server.access import required_address
from audit.usage.importing import import_history
from cli import opening, options
from cli.output import say
from cli.progress import progress_bar
from storage.errors import Failure, JournalError
from storage.server.sync import Sync

app = options.new_app()

_LONGEST_PAUSE_SECONDS = 300


@app.command(rich_help_panel="Server")
def sync(
    watch: Annotated[bool, typer.Option("--watch", help="Keep running, and wait longer after each failure.")] = False,
    interval: Annotated[
        float, typer.Option(min=0.1, max=86_400, metavar="SECONDS", help="With --watch: the pause between rounds.")
    ] = 5,
) -> None:
    """Ship to the server what it lacks, exactly once. Silent on success, for cron."""
    required_address(Home.locate(), opening.config().server)
    if watch:
        _watch(interval)
    elif notice := _sync():
        say(f"audit: {notice}")


def _sync() -> str | None:
    """Returns what the user should know, though nothing failed. What is recorded goes even if the import fails."""
    config, import_failure = opening.config(), None
    try:
        with opening.writing() as journal:
            import_history(journal, config, since_install=True)
    except JournalError as error:
        import_failure = error
    with opening.reading(warn=False) as reader, opening.server(writes=True) as server, progress_bar("Shipping") as bar:
        job = Sync(reader, server, config.server.timezone, config.server.ship_secret_files)
        job.run(bar)
    if job.refused:
        seq, cause = min(job.refused.items())
        which = f"event {seq}" + f" and {len(job.refused) - 1:,} more" * (len(job.refused) > 1)
        remedy = "the rest is shipped, and each sync tries again, so remove the cause on the server"
        raise Failure(f"the server refuses {which} ({cause}); {remedy}")
    if import_failure:
        raise import_failure
    return job.departure and (
        f"from event {job.departure.seq + 1} on, this journal is not what the server has of it: it was copied, "
        "restored from a backup or changed; the server keeps both, and `audit verify --server` tells more"
    )


def _watch(interval: float) -> None:
    """Each message is said once, until another takes its place."""
    pause, said = interval, None
    while True:
        try:
            message, pause = _sync(), interval
        except Failure as failure:
            message, pause = str(failure), max(interval, min(pause * 2, _LONGEST_PAUSE_SECONDS))
        if message != said:
            say(f"audit: {message or 'the server is up to date'}")
        said = message
        time.sleep(pause)
