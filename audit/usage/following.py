"""Reading a session's usage when a turn, a subagent or the session ends. Run as a module, it is the detached job."""

import os
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from audit.config.loading import load_for_hooks
from audit.error_log import log_error
from audit.home import Home
from audit.hook.context import Hook
from storage.errors import JournalError
from storage.journal import Journal

_QUICK_BYTES = 1 << 20  # a few milliseconds; more is left to a detached job
_QUICK_PATIENCE = 0.1


def read_usage(hook: Hook) -> None:
    named = [hook.message.payload.get(name) for name in ("transcript_path", "agent_transcript_path")]
    given = [os.path.expanduser(path) for path in named if isinstance(path, str) and path.endswith(".jsonl")]
    if paths := [os.path.abspath(path) for path in given if os.path.isfile(path)]:
        hook.afterwards.append(partial(_after_the_answer, hook, paths))


def _after_the_answer(hook: Hook, paths: list[str]) -> None:
    from audit.claude.transcript import transcripts_of
    from audit.usage.pieces import harvest, unread

    with suppress(JournalError):
        pieces = list(unread(hook.reader(), transcripts_of(paths), "usage"))
        if sum(piece.end - piece.start for piece in pieces) <= _QUICK_BYTES:
            if events := [
                event for piece in pieces for event in harvest(piece, hook.config.redactor, "usage").readings
            ]:
                hook.journal.append(*events, patience=_QUICK_PATIENCE)
            return
    from audit.background import detach

    detach(__name__, hook.home, *paths)


def _run(home: Home, paths: list[str]) -> None:
    from audit.claude.transcript import transcripts_of
    from audit.usage.importing import read_in
    from audit.usage.pieces import unread

    try:
        with closing(Journal(home.journal)) as journal:
            journal.catch_up()
            pieces = list(unread(journal.reader(), transcripts_of(paths), "usage"))
            read_in(journal, load_for_hooks(home)[0], pieces, "usage")
    except JournalError:
        pass  # the hooks report it, and the next read goes on where the last one ended
    except Exception as error:
        log_error(home, error)


if __name__ == "__main__":
    _run(Home(Path(sys.argv[1]), Path(sys.argv[2])), sys.argv[3:])
