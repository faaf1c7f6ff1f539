"""`audit install`."""

from typing import Annotated

import typer

from audit.claude.settings import EVENTS, Scope, settings_paths
from audit.home import Home
from audit.install import prepare, with_hooks
from audit.rules.catalog import GROUPS
from cli import opening, options
from cli.commands.import_ import run_import
from cli.text import printable

app = options.new_app()


@app.command(rich_help_panel="Set up")
def install(
    scope: Annotated[Scope, typer.Option(help="All your projects, this one, or this one without sharing it.")] = "user",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    import_: Annotated[bool, typer.Option("--import/--no-import", help="Read in Claude Code's history.")] = True,
) -> None:
    """Create the journal and register the hooks with Claude Code. Running it again is harmless."""
    home, policy = Home.locate(), opening.config().policy
    settings = with_hooks(home, settings_paths()[scope])
    had_journal, will = home.journal.exists(), "would be " * dry_run
    if not dry_run:
        prepare(home)
        settings.save()
    hooks = f"{len(EVENTS)} events {will}registered" if settings.is_changed else "unchanged"
    lines = {
        "Journal": f"{home.journal} ({'kept' if had_journal else will + 'created'})",
        "Hooks": f"{settings.path} ({hooks})",
        "Rules on": ", ".join(group.name for group in GROUPS if policy.is_on(group.name)) or "none",
        "Rules off": ", ".join(group.name for group in GROUPS if not policy.is_on(group.name)) or "none",
    }
    for label, text in lines.items():
        print(f"{label:10} {printable(text)}")
    if import_ and not dry_run:
        print()
        with opening.writing() as journal:
            run_import(journal)
    print(
        "\nNext: run this again without --dry-run."
        if dry_run
        else "\nNext: work with Claude Code, then run `audit log`."
    )
