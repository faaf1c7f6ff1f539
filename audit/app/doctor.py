"""Is every call being recorded? Each examination yields findings, and each finding has its remedy."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from audit.app import accounts, system_health
from audit.app.catalogue import CATALOGUE
from audit.app.hook_health import hook_findings
from audit.app.mirrors import examine_mirrors
from audit.app.opening import configuration
from audit.app.remote_health import examine_hosts
from audit.app.workflow_health import examine_workflow
from audit.assistants.claude import legacy
from audit.assistants.registry import ASSISTANTS, CLAUDE, DEFAULT, present
from audit.config.loading import load_anyhow
from audit.config.server_address import server_address
from audit.hook import registration
from audit.model.assistant import Assistant, Findings, Level, Probe
from audit.system import machine
from audit.system.home import Home
from audit.system.programs import Program
from storage import schema
from storage.errors import Failure
from storage.journal import Journal
from storage.reader import Reader
from storage.verify import has_its_triggers

PROBE = "AuditDoctor"  # an event that is appended like any other, and adds no row


class Finding(NamedTuple):
    check: str
    level: Level
    detail: str


def examine(home: Home, *, with_trial_message: bool = False) -> Iterator[Finding]:
    if machine.is_installed() and not home.journal.exists():
        accounts.prepare(home)
    alerts = {"alerts": partial(system_health.examine_receivers, trial=with_trial_message)}
    for check, examination in (_EXAMINATIONS | alerts).items():
        try:
            for level, detail in examination(home):
                yield Finding(check, level, detail)
        except (Failure, OSError) as error:
            yield Finding(check, "problem", str(error))


def _settings(home: Home) -> Findings:
    if machine.is_installed():
        for assistant in ASSISTANTS.values():
            yield from hook_findings(home, assistant)
        return
    for assistant in (hooked := _hooked()):
        try:
            findings = list(hook_findings(home, assistant))
        except Failure as error:
            findings = [("problem", str(error))]
        yield from ((level, f"{assistant.title}: {detail}") for level, detail in findings)
    for assistant in (each for each in present() if each not in hooked and each.setup.is_present()):
        yield "note", f"{assistant.title} is not recorded or guarded; run `audit install --assistant {assistant.name}`"


def _hooked() -> list[Assistant]:
    """Or those that should be, where none is."""
    return [assistant for assistant in ASSISTANTS.values() if assistant.setup.is_registered()] or present()


def _old_hooks(home: Home) -> Findings:
    if CLAUDE not in _hooked():
        return
    for is_urgent, sentence in legacy.findings(load_anyhow(home)):
        yield "problem" if is_urgent else "note", sentence


def _client(_: Home) -> Findings:
    for assistant in _hooked():
        yield from assistant.setup.examine_client()


def _configuration(home: Home) -> Findings:
    on = ", ".join(CATALOGUE.groups_on(configuration(home))) or "none"
    source = home.config_file if home.config_file.exists() else f"the defaults, as there is no {home.config_file}"
    yield "ok", f"{source}; rule groups on: {on}"


def _round_trip(home: Home) -> Findings:
    if machine.is_installed():
        yield from _probed(home, Probe(registration.system_command(DEFAULT, PROBE), b"{}"))
        return
    for assistant in _hooked():
        if probe := assistant.setup.probe(partial(registration.command, home, assistant), PROBE):
            yield from ((level, f"{assistant.title}: {detail}") for level, detail in _probed(home, probe))


def _probed(home: Home, probe: Probe) -> Findings:
    with closing(Reader.open(home.journal)) as reader:
        before, _ = reader.head()
    outcome = Program(probe.argv, 30, stdin=probe.stdin).outcome()
    with closing(Reader.open(home.journal)) as reader:
        arrived = any(event.type == PROBE for event in reader.events(after=before))
    if arrived:
        yield "ok", "a call through the registered command reached the journal"
    else:
        said = (outcome.out or outcome.err).strip().rpartition("\n")[2] or "no message"
        yield "problem", f"a call through the registered command was not recorded ({said}); run `audit install`"


def _journal(home: Home) -> Findings:
    with closing(Journal(home.journal)) as journal:
        schema.bring_up_to_date(journal)
        reader = journal.reader()
        is_protected = has_its_triggers(reader)
        events, _ = reader.head()
    if not is_protected:
        yield "problem", f"someone removed the triggers that protect {home.journal}; run `audit verify`"
    elif any(path.stat().st_mode & 0o077 for path in (home.data, home.journal)):
        yield "problem", f"other users can read the journal; run `chmod -R go= {home.data}`"
    else:
        noun = "event" if events == 1 else "events"
        yield "ok", f"{home.journal}: {events:,} {noun}, {home.journal.stat().st_size / 1e6:,.1f} MB"


def _spool(home: Home) -> Findings:
    spool = Journal(home.journal).spool
    waiting, unreadable = spool.waiting(), spool.unreadable()
    if waiting:
        yield "problem", f"{spool.folder} holds {len(waiting)} event(s), which go in once the journal can be written"
    if unreadable:
        yield "problem", f"{spool.folder} holds {len(unreadable)} damaged file(s); look at them, then delete them"
    if not waiting and not unreadable:
        yield "ok", "empty"


def _server(home: Home) -> Findings:
    if address := server_address(home, load_anyhow(home).server):
        from audit.app.server_health import examine_server  # with SQLAlchemy

        yield from examine_server(home, address)
    elif machine.is_left_to_root():
        yield "note", "it is left to root's job"
    else:
        yield "note", "none is configured, so the journal is the only copy"


_EXAMINATIONS = {
    "settings": _settings,
    "old hooks": _old_hooks,
    "client": _client,
    "configuration": _configuration,
    "policy": system_health.examine_policy,
    "workflow": examine_workflow,
    "journal": _journal,
    "round trip": _round_trip,
    "spool": _spool,
    "mirrors": examine_mirrors,
    "remote": examine_hosts,
    "server": _server,
}
