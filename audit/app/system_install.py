"""`install --system`: hooks in the assistants' managed settings, the policy, and root's job."""

import os
import shlex
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from audit.app import accounts, cron, installation_check, system_job
from audit.app.account_children import for_each
from audit.app.catalogue import CATALOGUE
from audit.app.install import compile_code, deploy_standby
from audit.assistants.registry import ASSISTANTS
from audit.config.loading import load, load_policy
from audit.config.server_address import URL_VARIABLE, machines_address, machines_variables
from audit.hook import registration
from audit.model.assistant import Registration
from audit.system import machine
from audit.system.home import Home, own_program
from audit.system.programs import Program
from storage.disk import write_atomically
from storage.errors import Failure
from storage.server.address import Address

CRON_FILE, UNIT = Path("/etc/cron.d/hook-audit"), Path("/etc/systemd/system/hook-audit.service")

_TEMPLATES = {
    machine.POLICY: b"# This machine's policy. A user's or project's file can add to it, and never weaken it.\n",
    machine.ENV_FILE: f"# {URL_VARIABLE}=the URL that `audit server enroll` printed\n".encode(),
}
_UNIT_TEXT = """[Unit]
Description=hook-audit: ship every account's journal
Wants=network-online.target
After=network-online.target

[Service]
ExecStart={} sync --system --watch
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
"""


class Installed(NamedTuple):
    registrations: list[Registration]
    job: Path
    address: Address | None
    warnings: list[str]


class Uninstalled(NamedTuple):
    removed: list[Path]
    kept: list[Path]  # the administrator has written in them
    unshipped: list[str]  # accounts


def install(*, dry_run: bool) -> Installed:
    """Whatever can refuse it comes before any change."""
    _require_root("install")
    warnings = list(installation_check.require_sound())
    settings = load(machine.POLICY, CATALOGUE.mistakes).server
    planned, job = _register(dry_run=True), UNIT if _has_systemd() else CRON_FILE
    if job == CRON_FILE and not (shutil.which("cron") or shutil.which("crond")):
        remedy = "have your init system run `audit sync --system --watch`"
        warnings.append(f"the job starts now, but there is neither systemd nor cron to start it after a boot; {remedy}")
    if dry_run:
        return Installed(planned, job, machines_address(settings), warnings)
    os.umask(0o022)
    _write_files()
    load_policy()  # which keeps its last good version
    address = machines_address(settings)
    registrations = _register(dry_run=False)
    accounts.prepare(Home.locate({}))
    if failed := for_each(accounts.with_journals(), _take_over):
        warnings.append(f"the journals of {', '.join(failed)} could not be taken over; run `audit doctor` as them")
    _start_job(job)
    return Installed(registrations, job, address, warnings)


def uninstall() -> Uninstalled:
    _require_root("uninstall")
    removed = [path for assistant in ASSISTANTS.values() for path in assistant.managed.uninstall()]
    if UNIT.exists() and _has_systemd():
        _systemctl("disable", "--now", UNIT.name)
    system_job.stop_watching()
    unshipped = system_job.last_rounds() if machine.is_installed() else []
    unchanged = [path for path, text in _TEMPLATES.items() if path.exists() and path.read_bytes() == text]
    for path in (UNIT, CRON_FILE, machine.STANDBY, *unchanged):
        with suppress(FileNotFoundError):
            path.unlink()
            removed.append(path)
    for folder in (machine.STATE, machine.FOLDER / "__pycache__"):
        shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        machine.FOLDER.rmdir()
    return Uninstalled(removed, [path for path in _TEMPLATES if path.exists()], unshipped)


def is_policy_written() -> bool:
    return machine.POLICY.read_bytes() != _TEMPLATES[machine.POLICY]


def _register(*, dry_run: bool) -> list[Registration]:
    return [
        assistant.managed.install(partial(registration.system_command, assistant), dry_run=dry_run)
        for assistant in ASSISTANTS.values()
    ]


def _take_over(account: accounts.Account) -> int:
    """Hooks of the account's own would record each call a second time."""
    accounts.become(account)
    for assistant in ASSISTANTS.values():
        assistant.setup.uninstall("user")
    accounts.prepare(Home.of_account(account.pw_dir))
    return 0


def _write_files() -> None:
    for folder, mode in ((machine.FOLDER, 0o755), (machine.STATE, 0o755), (machine.ARRIVALS, 0o1777)):
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(mode)
    for (path, text), mode in zip(_TEMPLATES.items(), (0o644, 0o600), strict=True):
        if not path.exists():
            write_atomically(path, text, mode)
        os.chown(path, 0, 0)
        path.chmod(mode)
    if (url := os.environ.get(URL_VARIABLE)) and not machines_variables().get(URL_VARIABLE):
        quoted = url.strip().replace("\\", "\\\\").replace("'", "\\'")
        write_atomically(machine.ENV_FILE, machine.ENV_FILE.read_bytes() + f"\n{URL_VARIABLE}='{quoted}'\n".encode())
    deploy_standby(machine.STANDBY, 0o644)
    compile_code()


def _start_job(job: Path) -> None:
    job.parent.mkdir(parents=True, exist_ok=True)
    system_job.stop_watching()
    if job == UNIT:
        program = shlex.quote(str(own_program())).replace("%", "%%")
        write_atomically(UNIT, _UNIT_TEXT.format(program).encode(), 0o644)
        for words in (["daemon-reload"], ["enable", UNIT.name], ["restart", UNIT.name]):
            _systemctl(*words)
        return
    program = cron.quoted(own_program())
    entries = [f"{when} root {program} sync --system\n" for when in ("@reboot", cron.EVERY_FIVE_MINUTES)]
    write_atomically(CRON_FILE, "".join(entries).encode(), 0o644)
    system_job.start_watching()


def _systemctl(*words: str) -> None:
    outcome = Program(["systemctl", *words], 60).outcome()
    if outcome.code != 0:
        said = " ".join(outcome.err.split()) or "no answer"
        raise Failure(f"`systemctl {' '.join(words)}` failed ({said}); mend that, and run this again")


def _has_systemd() -> bool:
    return os.path.isdir("/run/systemd/system")


def _require_root(command: str) -> None:
    if os.geteuid():
        raise Failure(f"only root can {command} for the whole machine; run this with sudo")
