"""`audit prune`."""

from contextlib import closing
from typing import Annotated

import typer

from audit.app.prune import Pruning
from audit.system.home import Home
from cli import opening, options
from cli.asking import confirm
from cli.files import size
from cli.progress import progress
from cli.text import count, local_time
from storage.clock import microseconds, timestamp
from storage.errors import Failure
from storage.reader import Reader

app = options.new_app()


@app.command(rich_help_panel="Maintain")
def prune(
    before: Annotated[str, typer.Option(metavar="TIME", help="A date (2027-01-12) or an age (90d).")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    tz: options.ZoneOption = None,
) -> None:
    """Erase old payloads and file contents from the journal, never from the server. Statistics stay.

    Example: `audit prune --before 90d`
    """
    home, zone = Home.locate(), options.zone_of(tz)
    moment = options.time_of(before, "--before", zone)
    before_us = microseconds(moment) if moment else 0
    when = local_time(timestamp(before_us), zone)
    with opening.writing() as journal, closing(Reader.open(home.journal)) as reader:
        pruning = Pruning(home, reader, before_us)
        address, texts, files = pruning.address, pruning.texts, pruning.files
        if pruning.unshipped:
            print(f"Kept, because the server does not have them: {count(pruning.unshipped, 'content')}.")
        if not texts + files:
            print(f"There is nothing to erase from before {when}.")
            return
        going = f"{count(texts, 'text')} and {count(files, 'file content')}"
        print(f"From before {when}, {going} will go ({size(pruning.bytes)}).")
        print(f"They stay on {address}." if address else "No server is configured, so there is no other copy.")
        if not yes and not confirm("Erase them from the journal?"):
            raise Failure("nothing was erased; answer y, or run this with --yes")
        pruning.run(journal, lambda digests: progress(digests, "Erasing", texts + files))
    print(f"Erased. The journal takes {size(home.journal.stat().st_size)} now.")
