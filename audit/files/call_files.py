"""The files of one hook call: which they are, and the means to save them."""

import os
from collections.abc import Iterable, Iterator, Sequence

from audit.files.coverage import Coverage
from audit.files.discards import Discard, discards_of
from audit.files.line_targets import LineTargets
from audit.files.mirror.mirror import Mirror
from audit.files.saving import Saver, read
from audit.files.states import look
from audit.files.survey import Clock, Survey, Target
from audit.model.command import Command
from audit.rules.context import Context
from storage.errors import FoldError, JournalError
from storage.event import NewEvent
from storage.file_state import State
from storage.journal import Journal

_STORE_PATIENCE = 0.2


class CallFiles:
    def __init__(self, context: Context) -> None:
        self.clock = Clock(context.allow_seconds)
        self.coverage = Coverage(context.config.backup, context.home, context.call.project, context.redactor)
        self.saver = Saver(context.outbox.event, context.redactor, Store(context.journal).put)
        self.resolve = Survey(self.coverage, self.clock).resolve
        self.discards: list[Discard] = []
        self.named: set[str] = set()
        self.destroyed: dict[str, Command] = {}  # of those, what a command removes or overwrites
        self.mirrored: set[str] = set()  # and what is left to a mirror
        self.has_met_mirrors = False
        self._targets: list[Target] = []
        self._survey: Survey | None = None

    @property
    def survey(self) -> Survey:
        if not self._survey:
            self._survey = Survey(self.coverage, self.clock)
            self._survey.add(self._targets)
        return self._survey

    def aim_at(self, targets: Iterable[Target]) -> None:
        self._targets = [each._replace(path=path, follow=False) for each in targets if (path := self.resolve(each))]
        self.named = {target.path for target in self._targets}

    def leave_to(self, mirrors: Sequence[Mirror]) -> None:
        """What remains to be saved is what they do not hold."""
        remaining = []
        for target in self._targets:
            key = os.fsencode(target.path)
            if not (mirror := next((each for each in mirrors if each.holds(key)), None)):
                remaining.append(target)
                continue
            self.mirrored.add(target.path)
            skipped = mirror.file.skipped_below(key) if target.tree else ()
            remaining += [target._replace(path=os.fsdecode(path)) for path, _ in skipped]
        self._targets, self._survey = remaining, None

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
                file = self.survey.states.get(path) or look(path)
                data = None if self.clock.is_up() else discard.repository.staged(path, self.coverage.max_bytes)
                if not file or file.skipped or data is None:
                    discard.problem = f"the staged content of {path} could not be read"
                else:
                    yield self.saver.keep(State(file.path, "file", size=len(data), mode=file.mode), data)


def files_before(context: Context) -> CallFiles:
    """Use it as `context.shared(files_before)`. It finds the files that the call names, and saves nothing yet."""
    files, call = CallFiles(context), context.call
    if call.edits:
        files.aim_at(Target(edit.path) for edit in call.edits)
    elif call.command:
        line = LineTargets(context)
        files.discards = discards_of(context.reading.commands, call.cwd, context.env, files.clock)
        files.aim_at(line.targets(files.discards, files.clock))
        files.destroyed = {path: command for each, command in line.destroyed.items() if (path := files.resolve(each))}
    return files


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
