"""`audit sync`."""

from cli import opening, options

app = options.new_app()


@app.command(rich_help_panel="Server")
def sync() -> None:
    """Ship to the server what it lacks, exactly once. Silent on success, for cron."""
    from storage.server.sync import Sync

    settings = opening.config().server
    with opening.server(writes=True) as server, opening.reading() as reader:
        Sync(reader, server, settings.timezone, settings.ship_secret_files).run()
