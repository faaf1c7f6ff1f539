"""Whether an assistant's settings hold our hooks: the managed ones under a system install, and else the user's."""

import os
from functools import partial

from audit.hook import registration
from audit.model.assistant import OUR_MARK, Assistant, Findings
from audit.system import machine
from audit.system.home import Home
from audit.system.text_files import read_text


def hook_findings(home: Home, assistant: Assistant) -> Findings:
    if machine.is_installed():
        return _managed(assistant)
    return assistant.setup.examine_settings(partial(registration.command, home, assistant))


def _managed(assistant: Assistant) -> Findings:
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
