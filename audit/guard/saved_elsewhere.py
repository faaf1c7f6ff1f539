"""A question that is asked only for want of a copy is dropped where the files on the other machine are saved."""

import re

from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.shell.effects import effects_of

_FOR_WANT_OF_A_COPY = frozenset({"remote-remove", "remote-overwrite", "remove-data"})
_NOT_IN_A_REPLAY = "replay counts no remote file as saved, so it may ask where the hook would save the files and pass"
# Undo needs these to get there, or they hold the guests.
_NO_COPY_HELPS = (
    r"(/etc/(ssh|pam\.d|passwd|g?shadow|group|sudoers(\.d)?|network|netplan|pve)|/(usr/)?(s?bin|lib(64)?)|.*/\.ssh"
    r"|/var/lib/(docker|vz|libvirt))(/.*|\*.*)?"
)


def is_needless(verdict: Verdict, context: Context) -> bool:
    command = verdict.command
    if verdict.rule not in _FOR_WANT_OF_A_COPY or not command or command.is_local or not context.config.remote.hosts:
        return False
    if command.place.is_inferred:  # only what the shell's own words name is saved
        return False
    if context.is_replay:
        context.tell(_NOT_IN_A_REPLAY)
        return False
    from audit.files.remote.around_call import can_take_back

    paths = (command.path(effect.word) for effect in effects_of(command))
    if any(map(_no_copy_helps, paths)) or not can_take_back(context, command):
        return False
    context.shared(_dropped).append(verdict)
    return True


def _no_copy_helps(path: str) -> bool:
    from audit.guard.path_kinds import LIVE_STORE

    return bool(re.fullmatch(_NO_COPY_HELPS, path, re.DOTALL) or re.fullmatch(LIVE_STORE, path.partition("*")[0]))


def ask_after_all(context: Context) -> list[Verdict]:
    """Once the files are saved, each is weighed again: the disk may have had no room for them."""
    return list(context.shared(_dropped))


def _dropped(_: Context) -> list[Verdict]:
    return []
