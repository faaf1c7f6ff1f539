"""`audit verify`."""

from cli import opening, options
from cli.output import progress
from cli.text import count
from storage.errors import Failure
from storage.verify import verify as verify_journal

app = options.new_app()


@app.command(rich_help_panel="Maintain")
def verify() -> None:
    """Check the hash chain and every stored content."""
    with opening.reading() as reader:
        seq, hash_ = reader.head()
        if flaw := verify_journal(reader, lambda events: progress(events, "Verifying", seq)):
            raise Failure(
                f"event {flaw.seq} {flaw.what}; trust the journal only up to there, and compare it with a copy"
            )
    print(f"The journal is intact: {count(seq, 'event')}, ending in {hash_}.")
