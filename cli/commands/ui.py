"""`audit ui`."""

from contextlib import suppress
from typing import Annotated

import typer

from audit.system.home import Home
from cli import opening, options

app = options.new_app()


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1; 0 takes any that is free.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the address.")] = False,
    server: options.ServerFlag = False,
    tz: options.ZoneOption = None,
) -> None:
    """See in the browser what the assistants are doing, and find anything that they did. It only reads.

    Example: `audit ui --server --port 8400`
    """
    zone = options.zone_of(tz)
    with opening.history(server):  # what stands in the way is said here, and not on every page
        pass
    from cli.web.serving import serve  # with Starlette and Jinja

    with suppress(KeyboardInterrupt):
        serve(Home.locate(), port, zone, from_server=server, opens_browser=not no_open)
