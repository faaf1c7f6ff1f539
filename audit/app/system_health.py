"""What `audit doctor` says about a system install, the policy and the receivers of alerts."""

import os
from functools import partial

from audit.app import installation_check, notify
from audit.assistants.registry import ASSISTANTS
from audit.config.loading import ignored_keys
from audit.config.server_address import machines_variables
from audit.hook import registration
from audit.model.assistant import OUR_MARK, Findings
from audit.system import machine
from audit.system.home import Home
from audit.system.text_files import read_text
from storage.errors import Failure
from storage.event import origin


def examine_managed_hooks() -> Findings:
    for assistant in ASSISTANTS.values():
        managed = assistant.managed
        if managed.install(partial(registration.system_command, assistant), dry_run=True).is_changed:
            remedy = "have root run `audit install --system`"
            yield "problem", f"the hooks in {managed.PATH} are gone, changed or of another installation; {remedy}"
        else:
            yield "ok", f"system install: {assistant.title}'s hooks are in {managed.PATH}"
        for path in assistant.protection.hook_files(os.getcwd(), os.environ).users:
            text = read_text(path) or ""
            if managed.is_switched_off_by(text):
                yield "problem", f"{path} disables the hooks, which the server is told; remove that"
            if OUR_MARK in text:
                yield "problem", f"hooks in {path} record each call a second time; run `audit uninstall`"
                break


def examine_policy(home: Home) -> Findings:
    if machine.POLICY.exists():
        ignored = ignored_keys(home)
        yield ("note", ignored) if ignored else ("ok", str(machine.POLICY))
    if machine.is_installed() and not os.geteuid():
        from audit.app import system_job  # with SQLAlchemy
        from storage.disk import is_locked

        if users := ", ".join(installation_check.shut_out_users()):
            yield "problem", f"the hooks of {users} cannot start; `audit install --system` says why"
        if is_locked(system_job.LOCK, 0.1):
            yield "ok", "root's job is running"
        elif system_job.is_live():
            yield "problem", "root's job is not running; run `audit install --system` again"


def examine_receivers(home: Home, *, trial: bool) -> Findings:
    channels = notify.users_channels(home)
    if machine.is_installed() and not os.geteuid():
        channels += notify.policys_channels(machines_variables())
    if trial and not channels:
        yield "problem", "there is no receiver that this account can try; add [[notify]], or run this as root"
    for channel in channels:
        try:
            if trial:
                notify.send(channel, "hook-audit: a trial", "{user}@{host} ran `audit doctor`.".format(**origin()))
            else:
                notify.sender_for(channel)
            yield "ok", f"{channel} took a trial message" if trial else f"{channel}; `audit doctor --notify` tries it"
        except Failure as failure:
            yield "problem", str(failure)
