"""The files of one hook call: which they are, and the means to save them."""

import os
from collections.abc import Iterator

from audit.files.discards import Discard
from audit.files.effects import Effects
from audit.files.saving import Saver, read
from audit.files.scope import Scope
from audit.files.survey import Clock, Survey, Target
from audit.hook.context import Hook
from audit.shell.reader import read_call
from storage.errors import FoldError, JournalError
from storage.event import NewEvent
from storage.file_state import State

_STORE_PATIENCE = 0.2


class Work:
    def __init__(self, hook: Hook) -> None:
        self.clock = Clock(hook.allow_seconds)
        self.scope = Scope(hook.config, hook.home, hook.message.project)
        self.survey = Survey(self.scope, self.clock)
        self.saver = Saver(hook.event, hook.config.redactor, _Store(hook).put)
        self.discards: list[Discard] = []
        self.journal_folder = hook.home.data

    def read(self, path: str, state: State) -> tuple[State, bytes | None]:
        if state.kind == "file" and not state.skipped and self.clock.is_up():
            state.skipped = "time"
        return read(path, state, self.scope.max_bytes)

    def saved_states(self) -> Iterator[State]:
        for path, listed in self.survey.states.items():
            self.survey.states[path] = state = self.saver.keep(*self.read(path, listed))
            yield state

    def watch_files_of_scripts(self, effects: Effects) -> None:
        """A name that is no file may be any text, even a secret, so it is not journaled.

        The project's folder stands in for all of them: it tells the hook after the call to look for new files.
        """
        self.survey.add(Target(path, tentative=True) for path in [*self._named_files(effects), self.scope.project])

    def find_files_of_scripts(self, effects: Effects, since_us: int) -> None:
        from audit.files.novelty import is_new

        for path in self._named_files(effects):
            while path not in self.survey.states and is_new(path, since_us):
                self.survey.note(path)
                path = os.path.dirname(path)

    def _named_files(self, effects: Effects) -> Iterator[str]:
        for name in filter(os.path.isfile, effects.names_in_scripts()):
            path = self.survey.resolve(Target(name))
            if path and path.startswith(os.path.join(self.scope.project, "")):
                yield path


def effects_of(hook: Hook) -> Effects:
    """Use it as `hook.shared(effects_of)`."""
    return Effects(hook.message.command or "", hook.message.cwd, hook.env, hook.shared(read_call))


def work_before(hook: Hook) -> Work | None:
    """Use it as `hook.shared(work_before)`. It looks at the files, and saves nothing yet."""
    if path := hook.message.edited_path:
        work = Work(hook)
        work.survey.add([Target(path)])
        return work
    effects = hook.shared(effects_of)
    if not (effects.writing or effects.scripts):
        return None
    work = Work(hook)
    work.discards = effects.discards(work.clock)
    work.survey.add(effects.targets(work.discards, work.clock))
    if effects.scripts:
        work.watch_files_of_scripts(effects)
    return work


class _Store:
    """The spool keeps the order, so once it has been needed, the hook need not wait for the journal again."""

    def __init__(self, hook: Hook) -> None:
        self._journal, self._is_spooling = hook.journal, False

    def put(self, event: NewEvent) -> None:
        try:
            if not self._is_spooling:
                self._journal.append(event, patience=_STORE_PATIENCE)
        except FoldError:
            return
        except JournalError:
            self._is_spooling = True
        if self._is_spooling:
            self._journal.spool.put(event)
