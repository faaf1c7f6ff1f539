"""The detached job that creates, migrates and catches up the journal, so that no hook has to."""

import sys
from contextlib import closing, suppress
from pathlib import Path

from audit.background import detach
from audit.error_log import log_error
from audit.home import Home
from storage.disk import file_lock, is_locked
from storage.journal import Journal

_LOCK = "upkeep.lock"


def start(home: Home, wait: float = 0) -> None:
    from subprocess import TimeoutExpired

    with suppress(OSError, TimeoutExpired):
        if not is_locked(home.data / _LOCK):
            detach("audit.upkeep", home).wait(wait)


def run(home: Home) -> None:
    from storage.schema import bring_up_to_date

    try:
        with file_lock(home.data / _LOCK, patience=1), closing(Journal(home.journal)) as journal:
            bring_up_to_date(journal)
    except TimeoutError:
        pass
    except Exception as error:
        log_error(home, error)


if __name__ == "__main__":
    run(Home(*map(Path, sys.argv[1:])))
