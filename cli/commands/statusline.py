"""`audit statusline`."""

import sys

from audit.app.status import status
from audit.system.home import Home
from cli import options
from cli.reports import words
from cli.text import printable
from storage.call_facts import parsed

app = options.new_app()


@app.command()
def statusline() -> None:
    """Print one line for Claude Code's status line: cost, blocks, and a warning if recording or the guard is off.

    Example, in settings.json: `"statusLine": {"type": "command", "command": "audit statusline"}`
    """
    given = None if sys.stdin.isatty() else parsed(sys.stdin.buffer.read().decode(errors="replace"))
    session = given.get("session_id") if isinstance(given, dict) else None
    figures, warnings = status(Home.locate(), str(session or ""))
    parts = [f"{warning} (run audit doctor)" for warning in warnings[:1]] + warnings[1:]
    if figures:
        today = f"{words.cost(figures.today)} today"
        parts += (
            [f"{words.cost(figures.session)} session", today, f"{figures.blocked:,} blocked"] if session else [today]
        )
    print(printable(" · ".join(parts)))
