"""Which of a recorded call's commands on other machines an undo takes back, and why not the others."""

from collections.abc import Iterator

from audit.config.remote import RemoteSettings
from audit.files.looking import only_looks
from audit.files.remote.changes import OWNER_SETTERS, changes_by
from audit.files.remote.machines import not_listed
from audit.files.remote.reach import SFTP_IS_NOT_SAVED, host_changed_by_sftp
from audit.files.remote.targets import NOT_NAMED
from audit.model.command import Command, Reading, is_known
from audit.shell.effects import names_all_effects
from storage.route import machine_of

_SAVED_IN_FULL = ("scp", "sftp", "rsync", "pct", "docker", "podman", *OWNER_SETTERS)  # where they have an effect there


class Unsaved:
    def __init__(self, line: str, reading: Reading, settings: RemoteSettings, saved: set[str]) -> None:
        """`saved` are the machines of which the call has states."""
        self._line, self._reading, self._settings, self._saved = line, reading, settings, saved
        self._wrappers = reading.wrapper_ids()

    def is_all_saved(self, command: Command) -> bool:
        is_complete = names_all_effects(command) or command.program in _SAVED_IN_FULL or id(command) in self._wrappers
        is_complete = is_complete or only_looks(command)
        is_elsewhere = any(changes_by(command, self._reading, self._line))
        return is_elsewhere and is_complete and not self.reason(command)

    def reason(self, command: Command) -> str | None:
        return next(self._reasons(command), None)

    def _reasons(self, command: Command) -> Iterator[str]:
        if host_changed_by_sftp(command):
            yield SFTP_IS_NOT_SAVED
        for change in changes_by(command, self._reading, self._line):
            is_reached = change.route and machine_of(change.route) in self._saved
            if not is_reached and is_known(change.host) and not self._settings.lists(change.host):
                yield not_listed(change.host)
            elif change.obstacle:
                yield change.obstacle
            elif change.hides_files():
                yield NOT_NAMED
            elif not is_reached:
                yield f"nothing was saved on {machine_of(change.route)}"
