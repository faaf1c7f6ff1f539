"""`audit doctor`."""

from typing import Annotated

import typer

from audit.app.doctor import examine
from audit.system.home import Home
from cli import options
from cli.columns import Column
from cli.output import emit
from cli.progress import spinner

app = options.new_app()

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}
_COLUMNS = [
    Column("check", lambda finding: finding["check"]),
    Column("result", lambda finding: finding["level"], style=lambda finding: _STYLES[finding["level"]]),
    Column("detail", lambda finding: finding["detail"], overflow="wrap"),
]


@app.command()
def doctor(
    notify: Annotated[bool, typer.Option("--notify", help="Send a trial message to each receiver.")] = False,
    format: options.FormatOption = "table",
) -> None:
    """Check that calls are recorded, guarded and shipped, and say how to mend what is not."""
    with spinner("Examining"):
        findings = list(examine(Home.locate(), with_trial_message=notify))
    emit((finding._asdict() for finding in findings), format, _COLUMNS)
    raise typer.Exit(any(finding.level == "problem" for finding in findings))
