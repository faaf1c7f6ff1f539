"""Root's children, each of which works for one account."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from audit.app.accounts import Account, say, words_for

_FAILED = 1
_AT_ONCE = 8
_LONGEST_SECONDS = 900  # an account can stop its own child


class _Child(NamedTuple):
    account: Account
    deadline: float


class Children:
    def __init__(self) -> None:
        self._running: dict[int, _Child] = {}

    @property
    def accounts(self) -> list[Account]:
        return [child.account for child in self._running.values()]

    def has_room(self) -> bool:
        return len(self._running) < _AT_ONCE

    def start(self, account: Account, work: Callable[[], int]) -> None:
        self._running[_fork(account, work)] = _Child(account, time.monotonic() + _LONGEST_SECONDS)

    def ended(self) -> list[tuple[Account, int]]:
        """Since it was last asked, with their exit codes."""
        ended = []
        for pid, (account, deadline) in list(self._running.items()):
            if time.monotonic() > deadline:
                os.kill(pid, signal.SIGKILL)
            found, status = os.waitpid(pid, os.WNOHANG)
            if found:
                del self._running[pid]
                ended.append((account, os.waitstatus_to_exitcode(status)))
        return ended


def for_each(some: Iterable[Account], work: Callable[[Account], int]) -> list[str]:
    """Returns the names of those for which it failed."""
    waiting, children, failed = list(some), Children(), []
    while waiting or children.accounts:
        while waiting and children.has_room():
            account = waiting.pop(0)
            children.start(account, partial(work, account))
        failed += [account.pw_name for account, code in children.ended() if code]
        time.sleep(0.01)
    return failed


def _fork(account: Account, work: Callable[[], int]) -> int:
    """Returns the id of a process whose exit code is the work's. That calls `become` itself."""
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    code = _FAILED
    try:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.setsid()  # away from root's terminal
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        code = work()
    except Exception as error:
        say(account, words_for(error))
    finally:
        os._exit(code)
