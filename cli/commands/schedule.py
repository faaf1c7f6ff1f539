"""`audit schedule`."""

from typing import Annotated

import typer

from audit.home import Home
from audit.server import cron
from audit.server.access import required_address, server_address
from cli import opening, options
from cli.text import printable
from storage.errors import Failure

app = options.new_app()


@app.command(rich_help_panel="Server")
def schedule(remove: Annotated[bool, typer.Option("--remove", help="Take the entry out again.")] = False) -> None:
    """Have cron run `audit sync` every five minutes. Your other entries stay."""
    home = Home.locate()
    if remove:
        print("Removed the cron entry." if cron.set_entry(home, None) else "This journal has no cron entry.")
        return
    settings = opening.config().server
    required_address(home, settings)
    if not (address := server_address(home, settings, env={})):
        raise Failure(f"the server is set only in this shell, which cron does not see; set it in {home.env_file}")
    line = cron.entry(home)
    state = "now ships" if cron.set_entry(home, line) else "already ships"
    print(printable(f"Cron {state} the journal to {address} every five minutes:\n  {line}", keep_lines=True))
