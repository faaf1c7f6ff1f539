"""`audit rebuild`."""

from contextlib import closing, suppress

from audit.system.home import Home
from cli import options
from cli.output import say
from cli.progress import progress_bar
from cli.text import count
from storage.errors import FoldError
from storage.journal import Journal
from storage.reads import calls
from storage.schema import bring_up_to_date

app = options.new_app()


@app.command(rich_help_panel="Maintain")
def rebuild() -> None:
    """Derive every table again from the events. Hooks go on working meanwhile."""
    with closing(Journal(Home.locate().journal)) as journal, progress_bar("Deriving") as advance:
        with suppress(FoldError):  # damaged tables are a reason to be here
            bring_up_to_date(journal, advance)
        journal.rebuild(advance)
        reader = journal.reader()
        rows, (events, _) = calls.count(reader), reader.head()
    say(f"Derived {count(rows, 'row')} from {count(events, 'event')}.")
