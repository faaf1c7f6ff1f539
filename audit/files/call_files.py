"""The files of one hook call: which they are, and the means to save them."""

import os
from collections.abc import Iterator, Mapping, Sequence

from audit.files.births import is_new
from audit.files.coverage import Coverage
from audit.files.discards import Discard, discards_of
from audit.files.line_targets import LineTargets
from audit.files.saving import Saver, read
from audit.files.scripts import named_paths
from audit.files.survey import Clock, Survey, Target, look
from audit.model.command import Command
from audit.rules.context import Context
from audit.shell.readers import inline_script
from storage.errors import FoldError, JournalError
from storage.event import NewEvent
from storage.file_state import State
from storage.journal import Journal

_STORE_PATIENCE = 0.2


class CallFiles:
    def __init__(self, context: Context) -> None:
        self.clock = Clock(context.allow_seconds)
        self.coverage = Coverage(context.config.backup, context.home, context.call.project, context.redactor)
        self.survey = Survey(self.coverage, self.clock)
        self.saver = Saver(context.outbox.event, context.redactor, Store(context.journal).put)
        self.discards: list[Discard] = []

    def read(self, path: str, state: State) -> tuple[State, bytes | None]:
        if state.kind == "file" and not state.skipped and self.clock.is_up():
            state.skipped = "time"
        return read(path, state, self.coverage.max_bytes)

    def saved_states(self) -> Iterator[State]:
        for path, listed in self.survey.states.items():
            self.survey.states[path] = state = self.saver.keep(*self.read(path, listed))
            yield state

    def saved_from_index(self) -> Iterator[State]:
        """What was staged and then edited again exists only in Git's index."""
        for discard in self.discards:
            for path in discard.staged:
                file = self.survey.states.get(path)
                data = None if self.clock.is_up() else discard.repository.staged(path, self.coverage.max_bytes)
                if not file or file.skipped or data is None:
                    discard.problem = f"the staged content of {path} could not be read"
                else:
                    yield self.saver.keep(State(file.path, "file", size=len(data), mode=file.mode), data)

    def watch_files_of_scripts(self, commands: Sequence[Command]) -> None:
        """A name that is no file may be any text, even a secret, so it is not journaled.

        The project's folder stands in for all of them: it tells the hook after the call to look for new files.
        """
        named = [Target(path, tree=True, tentative=True) for path in self._named_in_scripts(commands)]
        self.survey.add([*named, Target(self.coverage.project, tentative=True)])

    def find_files_of_scripts(self, commands: Sequence[Command], earlier: Mapping[str, State], since_us: int) -> None:
        """Those that were created, or that a saved file was renamed to."""
        gone = {earlier[path].digest for path in earlier if self.survey.states[path].kind == "absent"}
        gone.discard(None)
        for path in self._named_in_scripts(commands):
            if gone and path not in self.survey.states and self.read(path, look(path))[0].digest in gone:
                self.survey.note(path)
                path = os.path.dirname(path)
            while path not in self.survey.states and is_new(path, since_us):
                self.survey.note(path)
                path = os.path.dirname(path)

    def _named_in_scripts(self, commands: Sequence[Command]) -> Iterator[str]:
        for name in named_paths(filter(_is_local_script, commands)):
            path = self.survey.resolve(Target(name))
            if path and f"{path}/".startswith(os.path.join(self.coverage.project, "")):
                yield path


def files_before(context: Context) -> CallFiles:
    """Use it as `context.shared(files_before)`. It looks at the files, and saves nothing yet."""
    files, call = CallFiles(context), context.call
    if call.edits:
        files.survey.add(Target(edit.path) for edit in call.edits)
        return files
    commands = context.reading.commands
    line = LineTargets(call.command or "", call.cwd, files.coverage.project, context.env, context.reading)
    files.discards = discards_of(commands, call.cwd, context.env, files.clock)
    files.survey.add(line.targets(files.discards, files.clock))
    if any(map(_is_local_script, commands)):
        files.watch_files_of_scripts(commands)
    return files


def _is_local_script(command: Command) -> bool:
    return command.is_local and bool(inline_script(command))


class Store:
    """The spool keeps the order, so once it has been needed, the hook need not wait for the journal again."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._is_spooling = journal, False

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
