"""`audit install`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import typer

from audit.app import install as setup
from audit.app.catalogue import CATALOGUE
from audit.assistants.claude import legacy
from audit.assistants.registry import CLAUDE
from audit.model.assistant import InstallScope, Registration
from audit.system import machine
from audit.system.home import Home
from cli import opening, options
from cli.commands.import_ import run_import
from cli.output import warn
from cli.text import printable

app = options.new_app()

_NEXT = "work with {}, then run `audit log`"
_NEXT_AFTER_OLD_HOOKS = "name your server in {}, then run `audit sync` and `audit schedule`"


@app.command()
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
    else:
        _install_own(assistant or (), scope, dry_run, import_, replace_legacy)


def _install_own(names: Sequence[str], scope: InstallScope, dry_run: bool, import_: bool, replace_legacy: bool) -> None:
    setup.refuse_under_system_install()
    home, config = Home.locate(), opening.config()
    had_journal = home.journal.exists()
    assistants = setup.chosen(names, scope)
    registrations = setup.install(home, assistants, scope, dry_run=dry_run)
    _print("Journal", f"{home.journal} ({'kept' if had_journal else _done('created', dry_run)})")
    for hooked, each in zip(assistants, registrations, strict=True):
        _print("Hooks", f"{_registered(each, dry_run)} for {hooked.title}")
        if each.to_do:
            _print("To do", each.to_do)

    on = CATALOGUE.groups_on(config)
    step = _NEXT.format(" or ".join(each.title for each in assistants))
    if replace_legacy:
        replaced = legacy.replace_old_hooks(home, config, scope, dry_run=dry_run)
        _print("Old hooks", *_replacement(replaced, dry_run))
        on += replaced.groups
        if replaced.removed:
            step = _NEXT_AFTER_OLD_HOOKS.format(home.env_file)
    elif CLAUDE in assistants:
        _print("Old hooks", *(sentence for _, sentence in legacy.findings(config)))
    _print("Rules on", _listed(group.name for group in CATALOGUE.groups if group.name in on))
    _print("Rules off", _listed(group.name for group in CATALOGUE.groups if group.name not in on))

    if import_ and not dry_run:
        _import()
    _print_next(step, dry_run)


def _install_system(dry_run: bool, import_: bool) -> None:
    from audit.app import system_install  # with SQLAlchemy

    registrations, job, address, warnings = system_install.install(dry_run=dry_run)
    _print("Hooks", *(_registered(each, dry_run) for each in registrations))
    _print("Policy", str(machine.POLICY))
    _print("Job", str(job))
    _print("Server", str(address or f"none yet; set AUDIT_SERVER_URL in {machine.ENV_FILE}"))
    if import_ and not dry_run:
        _import()
    for warning in warnings:
        warn(warning)
    has_policy = not dry_run and system_install.is_policy_written()
    _print_next("run `audit doctor`" if has_policy else "write the policy, then run `audit doctor`", dry_run)


def _import() -> None:
    print()
    with opening.writing() as journal:
        run_import(journal)


def _registered(hooks: Registration, dry_run: bool) -> str:
    change = f"{hooks.events} events {_done('registered', dry_run)}" if hooks.is_changed else "unchanged"
    return f"{hooks.path} ({change})"


def _done(participle: str, dry_run: bool) -> str:
    return f"would be {participle}" if dry_run else participle


def _replacement(replaced: legacy.Replacement, dry_run: bool) -> Iterator[str]:
    yield from (f"{hook} ({_done('removed', dry_run)})" for hook in replaced.removed)
    yield from (f"{hook} stays {hook.stays_because}" for hook in replaced.staying)
    yield from (f"the settings as they were: {copy} ({_done('saved', dry_run)})" for copy in replaced.copies)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def _print(label: str, *texts: str) -> None:
    for text in texts:
        print(f"{label:10} {printable(text)}")


def _print_next(step: str, dry_run: bool) -> None:
    print(f"\nNext: {'run this again without --dry-run' if dry_run else printable(step)}.")
