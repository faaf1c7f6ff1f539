"""After a call: owner and mode for what it created or changed below a `[[permissions]]` path."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from audit.files.beginning import Beginning
from audit.files.births import is_new, was_touched
from audit.files.ownership import Trees
from audit.files.survey import Clock
from audit.files.targets import may_change_files
from audit.files.unknown import unknown_in
from audit.rules.context import Context
from audit.shell.reader import read
from storage.errors import Failure
from storage.file_state import path_of, path_text

_UNKNOWN_START_US = 2_000_000  # without the journal, how far back a command's changes are looked for

Found = Iterator[tuple[str, os.stat_result]]


def apply(context: Context, start: Beginning | None) -> None:
    """It follows the saving, whose states say what changed, and corrects those states."""
    trees = Trees(context.config.permissions)
    states = {state["path"]: state for state in context.outbox.event.facts.get("files", {}).get("after", ())}
    try:
        for path, status in _Search(context, trees, start).changed(list(states.values())):
            fixed = trees.fix(path, status)
            if fixed and (state := states.get(path_text(path))):
                state["uid"], state["gid"], state["mode"] = fixed
    except Failure as failure:
        context.tell(str(failure))
    if trees.problems:
        others = f" (and {len(trees.problems) - 1:,} more)" if trees.problems[1:] else ""
        context.tell(f"owner and mode were not set for {trees.problems[0]}{others}; see `audit permissions fix`")


class _Search:
    def __init__(self, context: Context, trees: Trees, start: Beginning | None) -> None:
        self._context, self._trees, self._clock = context, trees, Clock(context.allow_seconds)
        self._start = start

    def changed(self, states: list[dict[str, str]]) -> Found:
        call = self._context.call
        for state in states:
            path = path_of(state["path"])
            before = self._start and self._start.states.get(path)
            if state["kind"] != "folder":
                yield from _itself(path)
            elif before and before.kind == "folder":
                yield from self._touched_in(path) if before.skipped else ()
            else:
                yield from self._walk(path) if "skipped" in state else _itself(path)
        for edit in () if call.has_failed else call.edits:
            yield from _itself(os.path.realpath(edit.path))
        if call.command and self._has_unknown_effects(call.command):
            for root in self._trees.roots():
                yield from self._touched_in(root)

    def _has_unknown_effects(self, command: str) -> bool:
        reading = read(command, self._start.cwd if self._start else self._context.call.cwd, self._context.env)
        is_unsaved = not self._start and any(map(may_change_files, reading.commands))
        return is_unsaved or bool(reading.gaps) or any(not each.place.hosts for each in unknown_in(reading))

    def _touched_in(self, folder: str) -> Found:
        """A folder counts only if it is new: its time also moves whenever a file comes or goes."""
        since = self._start.time_us if self._start else self._context.time_us - _UNKNOWN_START_US
        for path, status in self._walk(folder):
            if was_touched(status, since) and (not stat.S_ISDIR(status.st_mode) or is_new(path, since)):
                yield path, status

    def _walk(self, folder: str) -> Found:
        for found in self._trees.walk(folder) if self._trees.tree_of(folder) else ():
            if self._clock.is_up():
                self._trees.problems.append(f"{folder}: it is too large to search in the hook's time")
                return
            yield found


def _itself(path: str) -> Found:
    with suppress(OSError, ValueError):
        status = os.lstat(path)
        yield path, status
