"""One hook's or command's use of a route: getting a shell there, in time."""

import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from audit.files.remote.connection import Connection, Outage, TooSlow, Unreachable, key_of
from audit.files.remote.shell import Shell
from audit.system.home import Home
from storage.disk import file_lock
from storage.route import Route

_SILENCE_SECONDS = 30
_RETRY_SECONDS = 0.05
_SPARED_SECONDS = 0.3  # a host that does not answer at all leaves them to those that have

# Starting a shell takes longer than all that a hook asks of it, so one for each host waits for the next hook.
# Only one, as sshd allows ten on a connection; and none under sudo or in a guest, which may be replaced meanwhile.
_waiting: dict[tuple[Home, Route], tuple[Shell, ExitStack]] = {}


class Session:
    def __init__(self, home: Home, route: Route, env: Mapping[str, str], deadline: float | None = None) -> None:
        """A hook has a deadline. A command waits for as long as something moves."""
        self._home, self._route, self._deadline = home, route, deadline
        self._connection = Connection(home, route, env)
        self._host_outage, self._route_outage = Outage(home, route[:1]), Outage(home, route)
        self._shell: Shell | None = None
        self._failure: Unreachable | None = None

    def ask(self, requests: str) -> list[bytes]:
        if not self._failure:
            try:
                return self._shell.exchange(requests, self._latest) if self._shell else self._begin(requests)
            except TooSlow as failure:
                self._route_outage.note(failure)
                self._failure = failure
            except Unreachable as failure:
                self._failure = failure
            except OSError as error:
                self._failure = Unreachable(error.strerror)
        raise self._failure

    def close(self) -> None:
        shell, self._shell = self._shell, None
        if not shell or self._failure:
            return
        if self._deadline and len(self._route) == 1:
            with suppress(OSError), ExitStack() as turn:
                turn.enter_context(file_lock(self._home.connections / f"{key_of(self._route)}.waits", 0))
                _waiting[self._home, self._route] = shell, turn.pop_all()
                return
        shell.close()

    def _begin(self, requests: str) -> list[bytes]:
        """A connection may have died unnoticed, or have no room for another shell just now."""
        if self._deadline:
            self._host_outage.check()
            self._route_outage.check()
        while True:
            waiting = self._take_waiting_shell()
            was_open = self._connection.is_open()
            self._shell = waiting or self._new_shell()
            try:
                return self._shell.exchange(requests, self._latest_start)
            except Unreachable as failure:
                has_died = was_open and not self._connection.is_open()
                if isinstance(failure, TooSlow) or not (waiting or has_died or self._was_turned_away(failure)):
                    raise

    def _was_turned_away(self, failure: Unreachable) -> bool:
        """Then ssh tries to connect by itself, which it has no way to do."""
        time.sleep(_RETRY_SECONDS)
        return self._deadline is not None and "UNKNOWN port 65535" in str(failure)

    def _take_waiting_shell(self) -> Shell | None:
        shell, turn = _waiting.pop((self._home, self._route), (None, ExitStack()))
        turn.close()
        return shell

    def _new_shell(self) -> Shell:
        try:
            return Shell(self._connection.shell(self._latest_start()))
        except Unreachable as failure:
            self._host_outage.note(failure)
            raise

    def _latest_start(self) -> float:
        return self._latest() - _SPARED_SECONDS

    def _latest(self) -> float:
        return self._deadline or time.monotonic() + _SILENCE_SECONDS
