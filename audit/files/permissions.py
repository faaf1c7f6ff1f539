"""After a call: owner and mode for what it created or changed below a `[[permissions]]` path."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from audit.files.beginning import Beginning
from audit.files.births import is_new, was_touched
from audit.files.foresight import is_wholly_known, may_change_files
from audit.files.mirror.mirror import Mirror
from audit.files.mirror.scan import is_open_folder
from audit.files.ownership import Trees
from audit.files.repositories import ignored_among
from audit.files.survey import Clock
from audit.rules.context import Context
from storage.errors import Failure
from storage.file_state import path_of, path_text
from storage.mirror.tree import Change

_UNKNOWN_START_US = 2_000_000  # without the journal, how far back a command's changes are looked for

Found = Iterator[tuple[str, os.stat_result]]


def apply_to_saved(context: Context, start: Beginning | None) -> None:
    """It follows the saving, whose states say what changed, and corrects those states."""
    states = {state["path"]: state for state in context.outbox.event.facts.get("files", {}).get("after", ())}
    found = _Search(context, start).among_saved([state for state in states.values() if "place" not in state])
    for path, fixed in _fix(context, found).items():
        if state := states.get(path_text(path)):
            state["uid"], state["gid"], state["mode"] = fixed


def apply_to_observed(context: Context, changes: list[Change]) -> bool:
    """Whether it has changed anything. A folder counts only if it is new."""
    new = (each for each in changes if each.after and not (is_open_folder(each.before) and is_open_folder(each.after)))
    return bool(_fix(context, (found for each in new for found in _itself(os.fsdecode(each.path)))))


def apply_to_the_rest(context: Context, start: Beginning | None, mirrors: list[Mirror]) -> None:
    """After a command whose words do not tell all, what no mirror has watched is searched."""
    call = context.call
    if call.command and may_change_files(call, context.reading):
        is_saved = bool(start) and is_wholly_known(call, context.reading)
        _fix(context, () if is_saved else _Search(context, start).beyond(mirrors))


def _fix(context: Context, found: Iterable[tuple[str, os.stat_result]]) -> dict[str, tuple[int, int, int]]:
    trees, fixed = context.shared(_trees), {}
    try:
        for path, status in found:
            if rights := trees.fix(path, status):
                fixed[path] = rights
    except Failure as failure:
        trees.problems.clear()
        if str(failure) not in context.outbox.notices:
            context.tell(str(failure))
    if trees.problems:
        others = f" (and {len(trees.problems) - 1:,} more)" if trees.problems[1:] else ""
        context.tell(f"owner and mode were not set for {trees.problems[0]}{others}; see `audit permissions fix`")
        trees.problems.clear()
    return fixed


def _trees(context: Context) -> Trees:
    return Trees(context.config.permissions)


class _Search:
    def __init__(self, context: Context, start: Beginning | None) -> None:
        self._context, self._trees, self._clock = context, context.shared(_trees), Clock(context.allow_seconds)
        self._start = start

    def among_saved(self, states: list[dict[str, str]]) -> Found:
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

    def beyond(self, mirrors: list[Mirror]) -> Found:
        """Of a mirrored tree, that is the excluded folders that Git does not ignore."""
        for root in self._trees.roots():
            key = os.fsencode(root)
            if not (mirror := next((each for each in mirrors if each.holds(key)), None)):
                yield from self._touched_in(root)
                continue
            skipped = (path for path, entry in mirror.file.skipped_below(key) if stat.S_ISDIR(entry.mode))
            folders = {os.fsdecode(path) + "/" for path in skipped}
            for folder in sorted(folders - ignored_among(folders)):
                yield from self._touched_in(folder.rstrip("/"))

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
