"""The files of one hook call: which they are, and the means to save them."""

import os
from collections.abc import Iterator, Sequence

from audit.files.discards import Discard, discards_of
from audit.files.effects import Effects
from audit.files.kinds import inline_script
from audit.files.saving import Saver, read
from audit.files.scope import Scope
from audit.files.scripts import named_paths
from audit.files.start import Start
from audit.files.survey import Clock, Survey, Target, look
from audit.hook.context import Hook
from audit.shell.model import Command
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

    def read(self, path: str, state: State) -> tuple[State, bytes | None]:
        if state.kind == "file" and not state.skipped and self.clock.is_up():
            state.skipped = "time"
        return read(path, state, self.scope.max_bytes)

    def saved_states(self) -> Iterator[State]:
        for path, listed in self.survey.states.items():
            self.survey.states[path] = state = self.saver.keep(*self.read(path, listed))
            yield state

    def watch_files_of_scripts(self, commands: Sequence[Command]) -> None:
        """A name that is no file may be any text, even a secret, so it is not journaled.

        The project's folder stands in for all of them: it tells the hook after the call to look for new files.
        """
        named = [Target(path, tree=True, tentative=True) for path in self._named_in_scripts(commands)]
        self.survey.add([*named, Target(self.scope.project, tentative=True)])

    def find_files_of_scripts(self, commands: Sequence[Command], start: Start) -> None:
        """Those that were created, or that a saved file was renamed to."""
        from audit.files.novelty import is_new

        gone = {start.states[path].digest for path in start.states if self.survey.states[path].kind == "absent"}
        gone.discard(None)
        for path in self._named_in_scripts(commands):
            if gone and path not in self.survey.states and self.read(path, look(path))[0].digest in gone:
                self.survey.note(path)
                path = os.path.dirname(path)
            while path not in self.survey.states and is_new(path, start.time_us):
                self.survey.note(path)
                path = os.path.dirname(path)

    def _named_in_scripts(self, commands: Sequence[Command]) -> Iterator[str]:
        for name in named_paths(filter(_is_local_script, commands)):
            path = self.survey.resolve(Target(name))
            if path and f"{path}/".startswith(os.path.join(self.scope.project, "")):
                yield path


def work_before(hook: Hook) -> Work:
    """Use it as `hook.shared(work_before)`. It looks at the files, and saves nothing yet."""
    work, message = Work(hook), hook.message
    if path := message.edited_path:
        work.survey.add([Target(path)])
        return work
    reading = hook.shared(read_call)
    effects = Effects(message.command or "", message.cwd, work.scope.project, hook.env, reading)
    work.discards = discards_of(reading.commands, message.cwd, hook.env, work.clock)
    work.survey.add(effects.targets(work.discards, work.clock))
    if any(map(_is_local_script, reading.commands)):
        work.watch_files_of_scripts(reading.commands)
    return work


def _is_local_script(command: Command) -> bool:
    return command.is_local and bool(inline_script(command))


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
