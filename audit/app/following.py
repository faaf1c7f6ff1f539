"""The job that follows a user's journal while its worker lives: it alerts, ships and prunes, never in a hook's time."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from audit.app import notify, prune
from audit.config.loading import load_anyhow
from audit.config.server_address import server_address
from audit.recording.error_log import log_error
from audit.system import machine
from audit.system.home import Home
from storage.disk import file_lock, is_locked

POLL_SECONDS, FULL_ROUND_SECONDS = 0.25, 300

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 1, 30
_LEAST_PAUSE_SECONDS = 1


class Pace:
    """When a piece of work is due: after a change, from time to time, and ever less often while it fails."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._done_for: object = None
        self._started_for: object = None
        self._not_before = self._full_at = self._retry_seconds = 0.0
        self.ended_at = 0.0
        self.is_full = False  # this round also does what is too slow for each change

    def start(self) -> bool:
        now, stamp = time.monotonic(), self._stamp()
        if now < self._not_before or (stamp == self._done_for and now < self._full_at):
            return False
        self._started_for, self.is_full = stamp, now >= self._full_at
        return True

    def end(self, *, is_done: bool, has_failed: bool = False) -> None:
        now = self.ended_at = time.monotonic()
        doubled = min(max(self._retry_seconds * 2, _FIRST_RETRY_SECONDS), _LAST_RETRY_SECONDS)
        self._retry_seconds = doubled if has_failed else 0
        self._not_before = now + max(self._retry_seconds, _LEAST_PAUSE_SECONDS)
        self._done_for = self._started_for if is_done else None
        if self.is_full:
            self._full_at = now + FULL_ROUND_SECONDS

    def _stamp(self) -> list[tuple[int, int]]:
        """Merely opening the journal makes an empty WAL."""
        stamp = []
        for path in (self._home.journal, f"{self._home.journal}-wal", machine.POLICY):
            with suppress(OSError):
                status = os.stat(path)
                stamp += [(status.st_size, status.st_mtime_ns)] if status.st_size else []
        return stamp


def follow(home: Home) -> None:
    duties: dict[Callable[[Home, bool], bool], Pace] = {duty: Pace(home) for duty in (_alert, _ship, _prune)}
    said = set[str]()
    with suppress(TimeoutError, FileNotFoundError), file_lock(home.lock("follow"), 0.1):
        while is_locked(home.lock("worker")):
            for duty, pace in duties.items():
                if not pace.start():
                    continue
                try:
                    pace.end(is_done=duty(home, pace.is_full))
                except Exception as error:
                    pace.end(is_done=False, has_failed=True)
                    if str(error) not in said:
                        said.add(str(error))
                        log_error(home, error)
            time.sleep(POLL_SECONDS)


def _alert(home: Home, _: bool) -> bool:
    return notify.deliver(home, notify.users_channels(home))


def _ship(home: Home, is_full: bool) -> bool:
    settings = load_anyhow(home).server
    if settings.live and not machine.is_installed() and server_address(home, settings):
        from audit.app import sync  # with SQLAlchemy

        sync.ship_to_own_server(home, with_import=is_full)
    return True


def _prune(home: Home, is_full: bool) -> bool:
    if is_full and not machine.is_installed():
        prune.keep_retention(home)
    return True
