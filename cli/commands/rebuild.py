"""`audit rebuild`."""

from audit.app.rebuild import rebuild as derive_again
from audit.system.home import Home
from cli import options
from cli.output import say
from cli.progress import progress_bar
from cli.text import count

app = options.new_app()


@app.command()
def rebuild() -> None:
    """Derive every table again from the events. Hooks go on working meanwhile."""
    with progress_bar("Deriving") as advance:
        rows, events = derive_again(Home.locate(), advance)
    say(f"Derived {count(rows, 'row')} from {count(events, 'event')}.")
