"""`audit install`."""

from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from audit.app import install as setup
from audit.app.checks import RULEBOOK
from audit.assistants.claude import legacy
from audit.assistants.registry import CLAUDE
from audit.model.assistant import InstallScope
from audit.rules.policy import Policy
from audit.system import machine
from audit.system.home import Home
from cli import opening, options
from cli.commands.import_ import run_import
from cli.output import warn
from cli.text import printable
from storage.errors import Failure

app = options.new_app()

_NEXT = "work with {}, then run `audit log`"
_NEXT_AFTER_OLD_HOOKS = "name your server in {}, then run `audit sync` and `audit schedule`"


@app.command(rich_help_panel="Set up")
def install(
    scope: Annotated[
        InstallScope, typer.Option(help="All your projects, this one, or this one without sharing it.")
    ] = "user",
    assistant: options.Assistants = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    import_: Annotated[bool, typer.Option("--import/--no-import", help="Read in the assistants' history.")] = True,
    replace_legacy: Annotated[
        bool, typer.Option("--replace-legacy", help="Remove the old hook scripts, and switch on what replaces them.")
    ] = False,
    system: Annotated[bool, typer.Option("--system", help="As root: enforce it for every user.")] = False,
) -> None:
    """Create the journal and register the hooks with each assistant that you have. Running it again is harmless."""
    if system and (assistant or replace_legacy or scope != "user"):
        raise typer.BadParameter(
            "it covers every assistant and project, and removes no old hooks", param_hint="--system"
        )
    if system:
        _install_system(dry_run, import_)
        return
    if machine.is_installed():
        raise Failure("root has installed the hooks for every user already; `audit doctor` checks them")
    home, config = Home.locate(), opening.config()
    had_journal, would = home.journal.exists(), "would be " if dry_run else ""
    assistants = setup.chosen(assistant or (), scope)
    registrations = setup.install(home, assistants, scope, dry_run=dry_run)
    _print("Journal", f"{home.journal} ({'kept' if had_journal else would + 'created'})")
    for hooked, each in zip(assistants, registrations, strict=True):
        hooks = f"{each.events} events {would}registered" if each.is_changed else "unchanged"
        _print("Hooks", f"{each.path} ({hooks}) for {hooked.title}")
        if each.to_do:
            _print("To do", each.to_do)

    replaced = legacy.replace_old_hooks(home, config, scope, dry_run=dry_run) if replace_legacy else None
    found = legacy.findings(config) if CLAUDE in assistants else ()
    old = _replacement(replaced, would) if replaced else (sentence for _, sentence in found)
    for sentence in old:
        _print("Old hooks", sentence)
    policy = Policy(config, RULEBOOK.groups)
    on = {group.name for group in RULEBOOK.groups if policy.is_on(group.name)}.union(
        replaced.groups if replaced else ()
    )
    _print("Rules on", _listed(group.name for group in RULEBOOK.groups if group.name in on))
    _print("Rules off", _listed(group.name for group in RULEBOOK.groups if group.name not in on))

    if import_ and not dry_run:
        print()
        with opening.writing() as journal:
            run_import(journal)
    step = _NEXT.format(" or ".join(each.title for each in assistants))
    if replaced and replaced.removed:
        step = _NEXT_AFTER_OLD_HOOKS.format(home.env_file)
    print(f"\nNext: {'run this again without --dry-run' if dry_run else printable(step)}.")


def _install_system(dry_run: bool, import_: bool) -> None:
    from audit.app import system_install  # with SQLAlchemy

    registrations, job, address, warnings = system_install.install(dry_run=dry_run)
    would = "would be " if dry_run else ""
    for each in registrations:
        _print(
            "Hooks", f"{each.path} ({f'{each.events} events {would}registered' if each.is_changed else 'unchanged'})"
        )
    _print("Policy", str(machine.POLICY))
    _print("Job", str(job))
    _print("Server", str(address or f"none yet; set AUDIT_SERVER_URL in {machine.ENV_FILE}"))
    if import_ and not dry_run:
        print()
        with opening.writing() as journal:
            run_import(journal)
    for warning in warnings:
        warn(warning)
    if dry_run:
        print("\nNext: run this again without --dry-run.")
    elif system_install.is_policy_written():
        print("\nNext: run `audit doctor`.")
    else:
        print("\nNext: write the policy, then run `audit doctor`.")


def _replacement(replaced: legacy.Replacement, would: str) -> Iterator[str]:
    yield from (f"{hook} ({would}removed)" for hook in replaced.removed)
    yield from (f"{hook} stays {hook.stays_because}" for hook in replaced.staying)
    yield from (f"the settings as they were: {copy} ({would}saved)" for copy in replaced.copies)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def _print(label: str, text: str) -> None:
    print(f"{label:10} {printable(text)}")
