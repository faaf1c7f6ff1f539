"""Keeping the index of evidence close to the journal's head, while no call waits for it."""

import sys
import time
from contextlib import closing, suppress
from pathlib import Path

from audit.background import detach
from audit.config.loading import load_for_hooks
from audit.config.schema import Config
from audit.error_log import log_error
from audit.home import Home
from audit.hook.context import Hook
from audit.workflow.catalog import REQUIRE, TASK_COMPLETION
from audit.workflow.evidence import STRIDE, Need
from audit.workflow.result_first import RESULT_FIRST
from audit.workflow.settings import Requirement
from storage.disk import file_lock, is_locked
from storage.errors import JournalError
from storage.event import ERASURE
from storage.journal import COMMAND_PATIENCE, PAUSE_SECONDS, Journal

# Fewer events than the first are not worth a write; more than the second get a process of their own.
_LEAST_EVENTS, _MOST_EVENTS = 32, 1000
_LOCK = "evidence.lock"

_ADD = """INSERT INTO evidence VALUES (?, ?, ?)
    ON CONFLICT (need, key) DO UPDATE SET timestamp = MAX(timestamp, excluded.timestamp)"""


def requirements(config: Config) -> list[Requirement]:
    """Those that are on, the built-in one among them."""
    known = [(REQUIRE, each) for each in config.require] + [(TASK_COMPLETION, RESULT_FIRST)]
    return [each for group, each in known if config.policy.is_on(group, each.id)]


def keep_up(hook: Hook) -> None:
    hook.afterwards.append(lambda: _keep_up(hook))


def catch_up(journal: Journal, config: Config) -> None:
    needs = list(map(Need, requirements(config)))
    with journal.transaction() as reader:
        ids = [need.id for need in needs]
        for table in ("evidence", "evidence_cursors"):
            reader.db.execute(f"DELETE FROM {table} WHERE need NOT IN ({', '.join('?' * len(ids))})", ids)
    for need in needs:
        while _advance(journal, need, COMMAND_PATIENCE) == STRIDE:
            time.sleep(PAUSE_SECONDS)


def _keep_up(hook: Hook) -> None:
    with suppress(JournalError):  # the rules stay right without the index, and the next turn tries again
        reader = hook.reader()
        lags = {need: reader.head()[0] - need.cursor(reader) for need in map(Need, requirements(hook.config))}
        for need, lag in lags.items():
            if _LEAST_EVENTS <= lag <= _MOST_EVENTS:
                _advance(hook.journal, need, patience=0)
        if max(lags.values(), default=0) > _MOST_EVENTS and not is_locked(hook.home.data / _LOCK):
            detach(__name__, hook.home)


def _advance(journal: Journal, need: Need, patience: float) -> int:
    """Index one stride, and return its length. Only the writing holds the lock."""
    reader = journal.reader(patience)
    with reader.snapshot():
        after, folded = need.cursor(reader), reader.value("SELECT seq FROM fold")
        until = min(after + STRIDE, folded)
        latest = dict(sorted(need.calls(reader, after, until)))
    with journal.transaction(patience) as reader:
        erased = reader.value("SELECT 1 FROM events WHERE seq > ? AND type = ?", (folded, ERASURE))
        if not erased and need.cursor(reader) == after:
            reader.db.executemany(_ADD, [(need.id, *row) for row in latest.items()])
            reader.db.execute("REPLACE INTO evidence_cursors VALUES (?, ?)", (need.id, until))
    return until - after


def _run(home: Home) -> None:
    try:
        with file_lock(home.data / _LOCK, patience=0.1), closing(Journal(home.journal)) as journal:
            catch_up(journal, load_for_hooks(home)[0])
    except (TimeoutError, JournalError):
        pass
    except Exception as error:
        log_error(home, error)


if __name__ == "__main__":
    _run(Home(*map(Path, sys.argv[1:])))
