"""`audit sync`."""

from audit.home import Home
from audit.server.address import server_url
from cli import opening, options
from storage.errors import Failure

app = options.new_app()


@app.command(rich_help_panel="Server")
def sync() -> None:
    """Ship to the server what it lacks, exactly once. Silent on success, for cron."""
    home = Home.locate()
    if not (url := server_url(home, opening.config().server)):
        raise Failure(
            f"no server is configured; set AUDIT_SERVER_URL=mysql://user:password@host/database in {home.env_file}"
        )
    from storage.server.connection import connected
    from storage.server.sync import sync as ship

    with opening.reading() as reader, connected(url) as connection:
        ship(reader, connection)
