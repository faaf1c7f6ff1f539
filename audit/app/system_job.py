"""Root's job, which ships every account's journal and sends the policy's alerts: in one round each, or whenever due."""

import os
import signal
import time
from contextlib import ExitStack, suppress
from functools import partial

from audit.app import accounts
from audit.app.account_children import Children, for_each
from audit.app.accounts import Account
from audit.app.following import POLL_SECONDS, Pace
from audit.app.system_round import AGAIN, DONE, is_live, run_round
from audit.config.loading import load_policy
from audit.hook.installation import installation
from audit.system import machine
from audit.system.background import detach, write_own_pid
from audit.system.home import Home
from storage.disk import file_lock, is_locked
from storage.errors import Failure

LOCK = machine.STATE / "job.lock"

_LISTING_SECONDS = 2


def ship_all() -> None:
    """One round for each account."""
    _require_root()
    _prepare_root()
    if is_live():
        start_watching()
    if failed := for_each(accounts.with_journals(), partial(run_round, is_full=True, at_once=True)):
        raise Failure(f"the round failed for {', '.join(failed)}; the lines above say why")


def last_rounds() -> list[str]:
    """After the hooks are gone, so that the server hears of it. Returns the accounts for which that failed."""
    return for_each(accounts.with_journals(), partial(run_round, is_full=False, at_once=True, is_last=True))


def watch() -> None:
    """Until the system install is gone, or upgraded."""
    _require_root()
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(file_lock(LOCK, 1))
        except TimeoutError:
            raise Failure("the job is running already") from None
        write_own_pid(lock)
        _prepare_root()
        _Watcher(lock).run()


def start_watching() -> None:
    if not is_locked(LOCK):
        detach("system", Home(machine.STATE, machine.FOLDER))


def stop_watching() -> None:
    if machine.STATE.exists() and is_locked(LOCK):
        with suppress(ValueError, ProcessLookupError):
            os.kill(int(LOCK.read_text()), signal.SIGTERM)
        is_locked(LOCK, 5)


class _Watcher:
    def __init__(self, lock: int) -> None:
        self._lock, self._children = lock, Children()
        self._paces: dict[Account, Pace] = {}

    def run(self) -> None:
        loaded, listed_at = installation(), 0.0
        while machine.is_installed() and installation() == loaded:
            if time.monotonic() > listed_at + _LISTING_SECONDS:
                listed_at = time.monotonic()
                self._look_around()
            for account, code in self._children.ended():
                if pace := self._paces.get(account):
                    pace.end(is_done=code == DONE, has_failed=code not in (DONE, AGAIN))
            busy = self._children.accounts
            for account, pace in sorted(self._paces.items(), key=lambda each: each[1].ended_at):
                if account not in busy and self._children.has_room() and pace.start():
                    self._children.start(account, partial(self._round, account, pace.is_full))
            time.sleep(POLL_SECONDS)

    def _look_around(self) -> None:
        with suppress(Failure):
            load_policy()  # which keeps its last good version
        known = self._paces
        self._paces = {each: known.get(each) or Pace(Home.of_account(each.pw_dir)) for each in accounts.with_journals()}

    def _round(self, account: Account, is_full: bool) -> int:
        os.close(self._lock)
        return run_round(account, is_full=is_full, at_once=False)


def _prepare_root() -> None:
    if not (home := Home.locate({})).journal.exists():
        accounts.prepare(home)


def _require_root() -> None:
    if os.geteuid():
        raise Failure("only root can ship every account's journal; run this with sudo")
    if not machine.is_installed():
        raise Failure("there is no system install; run `audit install --system`")
