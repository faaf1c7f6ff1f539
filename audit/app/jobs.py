"""The detached processes: `python -m audit.app.jobs NAME DATA CONFIG …`."""

import socket
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from audit.app import mirrors
from audit.app.reading_in import read_in
from audit.app.rulebook import RULEBOOK
from audit.assistants.registry import ASSISTANTS
from audit.config.loading import load_anyhow
from audit.files.mirror import watcher
from audit.files.mirror.shelf import Shelf
from audit.hook.worker import Parent
from audit.recording.error_log import log_error
from audit.rules.policy import Policy
from audit.system.home import Home
from audit.usage.unread import unread
from audit.workflow import evidence_index
from storage.disk import file_lock
from storage.errors import JournalError
from storage.journal import Journal
from storage.schema import bring_up_to_date


def _worker(home: Home, descriptor: str) -> None:
    listener = socket.socket(fileno=int(descriptor))
    listener.setblocking(False)
    watcher.start(Shelf(home).folder)
    Parent(home, listener, RULEBOOK).run()


def _upkeep(home: Home) -> None:
    """Creates, migrates and catches up the journal, so that no hook has to."""
    with suppress(TimeoutError), file_lock(home.lock("upkeep"), 1), closing(Journal(home.journal)) as journal:
        bring_up_to_date(journal)


def _usage(home: Home, name: str, *paths: str) -> None:
    """The hooks report a journal that cannot be used, and the next read goes on where the last one ended."""
    assistant = ASSISTANTS[name]
    with suppress(JournalError), closing(Journal(home.journal)) as journal:
        journal.catch_up()
        pieces = list(unread(journal.reader(), assistant, assistant.transcripts.with_subagents(paths), "usage"))
        read_in(home, journal, load_anyhow(home), pieces, "usage")


def _evidence(home: Home) -> None:
    config = load_anyhow(home)
    with (
        suppress(TimeoutError, JournalError),
        file_lock(home.lock("evidence"), 0.1),
        closing(Journal(home.journal)) as journal,
    ):
        evidence_index.catch_up(journal, config, Policy(config, RULEBOOK.groups), ASSISTANTS)


def _follow(home: Home) -> None:
    from audit.app.following import follow

    follow(home)


def _system(_: Home) -> None:
    from audit.app.system_job import watch  # with SQLAlchemy

    watch()


_JOBS: dict[str, Callable[..., None]] = {
    "worker": _worker,
    "upkeep": _upkeep,
    "usage": _usage,
    "evidence": _evidence,
    "expiry": mirrors.expire,
    "follow": _follow,
    "system": _system,
}


def main(name: str, data_folder: str, config_folder: str, *arguments: str) -> None:
    home = Home(Path(data_folder), Path(config_folder))
    try:
        _JOBS[name](home, *arguments)
    except Exception as error:
        log_error(home, error)


if __name__ == "__main__":
    main(*sys.argv[1:])
