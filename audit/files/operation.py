"""Putting saved states back. What is replaced is in the journal before the first file is touched."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from audit.files.plan import Step, read_now
from audit.files.saving import Saver
from audit.files.survey import look
from audit.files.wording import SKIP_REASONS
from audit.redact.redactor import Redactor
from storage.disk import flush, write_atomically
from storage.errors import Failure
from storage.event import NewEvent
from storage.file_state import OPERATION, State
from storage.journal import Journal

_DRAFT = re.compile(r"\.audit-[0-9a-f]{12}\.tmp")
_FLUSHES_AT_ONCE = 32


class Operation:
    """One run of `audit undo` or `audit restore`. Each step may be repeated, so a run that was killed can be too."""

    def __init__(
        self, command: str, journal: Journal | None, redactor: Redactor, content: Callable[[str], bytes]
    ) -> None:
        """It takes a journal unless nothing is replaced. `content` gives the bytes for a digest."""
        self.id = f"{command}-{os.urandom(4).hex()}"
        self.problems: dict[str, str] = {}
        self.kept_folders: list[str] = []
        self._journal, self._redactor, self._content = journal, redactor, content

    def run(self, steps: Sequence[Step], undone: Iterable[int] = ()) -> None:
        moves = [step for step in steps if step.action == "move back"]
        writes = [step for step in steps if step.action in ("restore", "recreate", "remove")]
        if moves:  # they replace nothing, and the other steps count on them
            self._record("before", _ends_of(moves))
            for step in moves:
                _move(step.source, step.path)
            self._record("after", _ends_of(moves))
        self._record("before", map(_unchanged_since_the_plan, writes))
        for step in reversed(writes):
            with self._attempt(step):
                self._clear(step)
        for folder in {os.path.dirname(step.path) for step in writes}:
            _remove_drafts(folder)
        for step in writes:
            with self._attempt(step):
                self._put(step)
        for step in reversed(writes):  # last, since a folder's mode may forbid writing in it
            if step.wanted.kind == "folder":
                with self._attempt(step):
                    _set_owner_and_mode(step.path, step.wanted)
        with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as pool:  # one by one, they would take most of the time
            list(pool.map(self._flush, writes))
        self._record("after", (read_now(step.path) for step in writes), [] if self.problems else sorted(set(undone)))

    def _record(self, stage: str, states: Iterable[tuple[State, bytes | None]], undone: Sequence[int] = ()) -> None:
        if not self._journal:
            return
        event = NewEvent(OPERATION)
        event.facts["files"] = {"operation": self.id, "undone": undone}
        saver = Saver(event, self._redactor, self._journal.append)
        saver.finish(**{stage: (saver.keep(*each) for each in states)})
        self._journal.append(event)

    @contextmanager
    def _attempt(self, step: Step) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.problems.setdefault(step.path, error.strerror or str(error))
        except Failure as failure:
            self.problems.setdefault(step.path, str(failure))

    def _flush(self, step: Step) -> None:
        with self._attempt(step), suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            if step.wanted.kind == "file":
                flush(step.path)
            flush(os.path.dirname(step.path))

    def _clear(self, step: Step) -> None:
        """Remove what a rename cannot replace."""
        kinds = step.found.kind, step.wanted.kind
        if step.found.kind == "absent" or kinds in (("file", "file"), ("link", "file"), ("folder", "folder")):
            return
        _check_folder_of(step.path)
        if step.found.kind != "folder":
            _unchanged_since_the_plan(step)
            os.unlink(step.path)
        elif step.action == "remove" and os.listdir(step.path):
            self.kept_folders.append(step.path)
        else:
            os.rmdir(step.path)

    def _put(self, step: Step) -> None:
        path, wanted = step.path, step.wanted
        if wanted.kind == "absent" or path in self.problems:
            return
        _check_folder_of(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if wanted.kind == "folder":
            os.makedirs(path, 0o700, exist_ok=True)
            return
        now, _ = read_now(path)
        if now.equals(wanted):
            return
        if now.kind != "absent" and not now.holds_the_same_as(step.found):
            raise Failure("it changed while this command ran")
        data = self._content(wanted.digest or "")
        if wanted.kind == "link":
            os.symlink(data, path)
            _set_owner_and_mode(path, wanted)
        elif _must_keep_its_inode(path, now, wanted) or not _replace(path, data, wanted):
            _overwrite(path, data)
            _set_owner_and_mode(path, wanted)


def _ends_of(moves: Sequence[Step]) -> Iterator[tuple[State, None]]:
    for step in moves:
        for state in map(look, (step.source, step.path)):
            state.skipped = step.wanted.skipped if state.inode else None
            yield state, None


def _unchanged_since_the_plan(step: Step) -> tuple[State, bytes | None]:
    state, data = read_now(step.path)
    if state.skipped:
        raise Failure(f"{step.path} cannot be saved first, since it {SKIP_REASONS[state.skipped]}; move it aside")
    if not (state.holds_the_same_as(step.found) or step.found.kind == "absent"):  # a move may have brought it
        raise Failure(f"{step.path} changed while this command ran; run it again")
    return state, data


def _check_folder_of(path: str) -> None:
    if os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
        raise OSError(errno.ELOOP, "its folder has become a symlink", path)


def _move(source: str, path: str) -> None:
    if os.path.lexists(path):
        raise Failure(f"{path} appeared while this command ran; run it again")
    _check_folder_of(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.rename(source, path)


def _must_keep_its_inode(path: str, now: State, wanted: State) -> bool:
    """A rename would part it from its hard links, or from an owner that only root could give it."""
    is_foreign = now.kind == "file" and now.uid == wanted.uid and os.geteuid() not in (0, now.uid)
    return (is_foreign and os.access(path, os.W_OK)) or bool(now.inode and now.inode == wanted.inode)


def _replace(path: str, data: bytes, wanted: State) -> bool:
    """False for a file that cannot be renamed over: its folder is read-only, or it is mounted by itself."""
    owner = None if wanted.uid is None or wanted.gid is None else (wanted.uid, wanted.gid)
    try:
        write_atomically(Path(path), data, wanted.mode or 0, owner, durable=False)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EROFS, errno.EBUSY) and os.path.isfile(path):
            return False
        raise
    return True


def _overwrite(path: str, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        file.write(data)
        file.truncate()


def _set_owner_and_mode(path: str, state: State) -> None:
    if state.uid is not None and state.gid is not None:
        with suppress(PermissionError):
            os.lchown(path, state.uid, state.gid)
    if state.mode not in (None, look(path).mode) and not os.path.islink(path):
        os.chmod(path, state.mode or 0)


def _remove_drafts(folder: str) -> None:
    """A run that was killed may have left one."""
    with suppress(OSError):
        for name in filter(_DRAFT.fullmatch, os.listdir(folder)):
            os.unlink(os.path.join(folder, name))
