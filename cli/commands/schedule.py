"""`audit schedule`."""

from typing import Annotated

import typer

from audit.app import cron
from audit.config.server_address import address_for_cron
from audit.system.home import Home
from cli import opening, options
from cli.text import printable

app = options.new_app()


@app.command()
def schedule(remove: Annotated[bool, typer.Option("--remove", help="Take the entry out again.")] = False) -> None:
    """Have cron run `audit sync` every five minutes. Your other entries stay."""
    home = Home.locate()
    if remove:
        print("Removed the cron entry." if cron.set_entry(home, None) else "This journal has no cron entry.")
        return
    address, line = address_for_cron(home, opening.config().server), cron.entry(home)
    state = "now ships" if cron.set_entry(home, line) else "already ships"
    print(printable(f"Cron {state} the journal to {address} every five minutes:\n  {line}", keep_lines=True))
