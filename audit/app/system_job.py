"""Root's job, which ships every account's journal and sends the policy's alerts.

Root itself opens no file of a user. Each round is a child that connects with root's credentials, and then gives up
root's rights before it touches the journal. It starts no program, so the credentials never leave its memory.
"""

import os
import signal
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import NamedTuple

from audit.app import accounts, job_failures, notify, opening, oversight, prune, sync
from audit.app.accounts import Account
from audit.app.duties import independent
from audit.app.following import POLL_SECONDS, Pace
from audit.config.loading import FORMER_POLICY, load_policy
from audit.config.server_address import machines_address, machines_variables
from audit.files.mirror.shelf import Shelf
from audit.hook import control
from audit.hook.child import installation
from audit.system import machine
from audit.system.background import detach
from audit.system.home import Home
from storage.disk import file_lock, is_locked
from storage.errors import Failure
from storage.server import schema
from storage.server.connection import connected

LOCK = machine.STATE / "job.lock"

_DONE, _AGAIN = 0, 2  # exit codes
_AT_ONCE = 8
_ROUND_SECONDS = 900  # an account can stop its own child
_LISTING_SECONDS = 2


class _Round(NamedTuple):
    account: Account
    deadline: float


def ship_all() -> None:
    """One round for each account."""
    _require_root()
    _prepare_root()
    if is_live():
        start_watching()
    if failed := for_each(accounts.with_journals(), partial(_round, is_full=True, at_once=True)):
        raise Failure(f"the round failed for {', '.join(failed)}; the lines above say why")


def last_rounds() -> list[str]:
    """After the hooks are gone, so that the server hears of it. Returns the accounts for which that failed."""
    return for_each(accounts.with_journals(), partial(_round, is_full=False, at_once=True, is_last=True))


def watch() -> None:
    """Until the system install is gone, or upgraded."""
    _require_root()
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(file_lock(LOCK, 1))
        except TimeoutError:
            raise Failure("the job is running already") from None
        os.ftruncate(lock, 0)
        os.write(lock, b"%d\n" % os.getpid())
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


def is_live() -> bool:
    return load_policy().server.live is not False


def for_each(some: Iterable[Account], work: Callable[[Account], int]) -> list[str]:
    """Returns the names of those for which it failed."""
    waiting, running, failed = list(some), dict[int, _Round](), []
    while waiting or running:
        while waiting and len(running) < _AT_ONCE:
            _start(running, account := waiting.pop(0), partial(work, account))
        failed += [account.pw_name for account, code in _ended(running) if code != _DONE]
        time.sleep(0.01)
    return failed


class _Watcher:
    def __init__(self, lock: int) -> None:
        self._lock, self._running = lock, dict[int, _Round]()
        self._paces: dict[Account, Pace] = {}

    def run(self) -> None:
        loaded, listed_at = installation(), 0.0
        while machine.is_installed() and installation() == loaded:
            if time.monotonic() > listed_at + _LISTING_SECONDS:
                with suppress(Failure):
                    load_policy()  # which keeps its last good version
                listed_at, known = time.monotonic(), self._paces
                self._paces = {
                    each: known.get(each) or Pace(Home.of_account(each.pw_dir)) for each in accounts.with_journals()
                }
            for account, code in _ended(self._running):
                if pace := self._paces.get(account):
                    pace.end(is_done=code == _DONE, has_failed=code not in (_DONE, _AGAIN))
            busy = {each.account for each in self._running.values()}
            for account, pace in sorted(self._paces.items(), key=lambda each: each[1].ended_at):
                if account not in busy and len(self._running) < _AT_ONCE and pace.start():
                    _start(self._running, account, partial(self._round, account, pace.is_full))
            time.sleep(POLL_SECONDS)

    def _round(self, account: Account, is_full: bool) -> int:
        os.close(self._lock)
        return _round(account, is_full=is_full, at_once=False)


def _start(running: dict[int, _Round], account: Account, work: Callable[[], int]) -> None:
    running[accounts.start(account, work)] = _Round(account, time.monotonic() + _ROUND_SECONDS)


def _ended(running: dict[int, _Round]) -> list[tuple[Account, int]]:
    ended = []
    for pid, (account, deadline) in list(running.items()):
        if time.monotonic() > deadline:
            os.kill(pid, signal.SIGKILL)
        found, status = os.waitpid(pid, os.WNOHANG)
        if found:
            del running[pid]
            ended.append((account, os.waitstatus_to_exitcode(status)))
    return ended


def _round(account: Account, *, is_full: bool, at_once: bool, is_last: bool = False) -> int:
    """A server that is down holds up no alert, nor the other way round, and a failed import neither."""
    home, server, is_done = Home.of_account(account.pw_dir), None, False
    with job_failures.noted(account), ExitStack() as stack, independent() as duty:
        if machine.is_env_file_exposed():
            machine.ENV_FILE.chmod(0o600)
        variables, has_server = machines_variables(), True
        with duty():
            address = machines_address(load_policy().server)
            has_server = address is not None
            if address and (is_full or is_last or is_live()):
                connection = stack.enter_context(connected(address, "write"))
                schema.upgrade(connection)
                server = connection
        accounts.become(account)
        with duty():
            _take_stock(home, is_full, is_last)
        with duty():
            is_done = _alert(home, variables, at_once)
        with duty():
            if server and (notice := sync.ship(home, server)):
                accounts.say(account, notice)
        with duty():
            if is_full and (server or not has_server):
                prune.prune_by_policy(home, server)
    return _DONE if is_done else _AGAIN


def _alert(home: Home, variables: Mapping[str, str | None], at_once: bool) -> bool:
    """Root's journal speaks for the machine, so that what befalls every account is told once."""
    is_root = not os.geteuid()
    if is_root and FORMER_POLICY.exists():
        with suppress(Failure):  # it may have been taken out for being dead
            notify.deliver(home, notify.former_channels(variables), at_once=True)
        FORMER_POLICY.unlink(missing_ok=True)
    try:
        is_done = notify.deliver(home, notify.policys_channels(variables), at_once=at_once, for_machine=is_root)
    except Failure:
        oversight.note_delivery(home, is_stuck=True)
        raise
    if is_done:
        oversight.note_delivery(home, is_stuck=False)
    return is_done


def _take_stock(home: Home, is_full: bool, is_last: bool) -> None:
    if is_last:
        control.stop(home)
        Shelf(home).clear()
        oversight.note_uninstall(home)
    elif is_full:
        sync.take_stock(home)
    else:
        with opening.writing(home) as journal:
            oversight.note_changes(home, journal)


def _prepare_root() -> None:
    if not (home := Home.locate({})).journal.exists():
        accounts.prepare(home)


def _require_root() -> None:
    if os.geteuid():
        raise Failure("only root can ship every account's journal; run this with sudo")
    if not machine.is_installed():
        raise Failure("there is no system install; run `audit install --system`")
