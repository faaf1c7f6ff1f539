"""Finding in the recorded commands what an undo does not take back."""

import os
from collections.abc import Iterator

from audit.config.remote import RemoteSettings
from audit.files import lasting
from audit.files.births import is_new
from audit.files.leftovers import Kind, Leftover
from audit.files.looking import acts_without_writing, only_looks
from audit.files.remote.refusals import never_connected
from audit.files.remote.unsaved import Unsaved
from audit.files.repositories import git_folder
from audit.files.survey import lies_in
from audit.files.unknown import moves_head, unknown_in
from audit.files.ways_back import WaysBack
from audit.model.actions import Run
from audit.model.assistant import Assistants
from audit.model.command import Command, Reading, is_known
from audit.shell.effects import effects_of
from audit.shell.options import arguments_of
from audit.shell.reader import read
from storage.clock import microseconds, parse_timestamp
from storage.reader import Reader
from storage.reads import files, watched
from storage.reads.calls import RecordedCall

_WITH_A_HOST_OPTION = ("systemctl", "docker")


def leftovers_of(
    reader: Reader, calls: list[RecordedCall], assistants: Assistants, remote: RemoteSettings
) -> list[Leftover]:
    """Each once, newest first, which is the order in which to revert them."""
    ways_back = WaysBack(reader, calls)
    found: dict[tuple[object, ...], Leftover] = {}
    for call in reversed(calls):
        for leftover in _Call(reader, call, assistants, remote, ways_back).leftovers():
            found.setdefault(leftover[1:], leftover)
    return list(found.values())


class _Call:
    def __init__(
        self, reader: Reader, call: RecordedCall, assistants: Assistants, remote: RemoteSettings, ways_back: WaysBack
    ) -> None:
        self._reader, self._call, self._ways_back = reader, call, ways_back
        self._was_watched = watched.was_watched(reader, call.id)
        self._local_kind: Kind = "outside" if self._was_watched else "unknown"
        self._moves = ways_back.of_call(call.id)
        action = assistants[call.assistant].wire.action_of(call.tool, call.input, call.cwd or "/")
        self._run = run = action if isinstance(action, Run) else None
        self._line = run.command if run else ""
        self._reading = read(run.command, call.cwd or "/", os.environ, dialect=run.dialect) if run else Reading()
        self._unknown = set(map(id, unknown_in(self._reading)))
        self._elsewhere = Unsaved(self._line, self._reading, remote, files.machines_of_call(reader, call.id))
        self._is_at_rest = self._were_refs_at_rest()

    def leftovers(self) -> Iterator[Leftover]:
        for move in self._moves:
            yield self._left("git", f"{self._cause_of(move.ref)}  ({move.text})", move.way_back)
        if not self._run:
            yield from () if self._was_watched is None else [self._left(self._local_kind, self._call.tool)]
            return
        if not self._call.request:
            yield self._left(self._local_kind, "(a command whose text was erased)")
            return
        found = list(filter(None, map(self._of_command, reversed(self._reading.commands))))
        if never_connected(self._reading, watched.error_of(self._reader, self._call.id)):
            found = [each for each in found if each.kind not in ("unsaved", "remote")]
        yield from found
        if self._reading.gaps:
            yield self._left(self._local_kind, "(a command that could not be read in full)")
        elif self._was_watched is False and not self._unknown and self._may_have_written_here():
            yield self._left("unknown", "; ".join(map(_text, self._reading.commands[:3])))

    def _of_command(self, command: Command) -> Leftover | None:
        if reason := self._elsewhere.reason(command):
            return self._left("unsaved", f"{_text(command)}  ({reason})")
        is_unknown = id(command) in self._unknown and not self._elsewhere.is_all_saved(command)
        lasts = lasting.changes_history(command, moves_head=moves_head(command))
        if _acts_elsewhere(command):
            acts = is_unknown or lasts or acts_without_writing(command)
            return self._left("remote", _text(command), self._way_back(command)) if acts else None
        if lasts and any(lasting.may_move(command, move.ref) for move in self._moves):
            return None
        if lasts and not (self._is_at_rest and lasting.moves_own_head(command)):
            return self._left("git", _text(command), self._way_back(command))
        if (unstaging := lasting.unstaging(command)) and not self._ways_back.has_head_moved_since(self._call.id):
            return self._left("staged", _text(command), unstaging)
        if is_unknown and not (self._was_watched and self._keeps_to_the_project(command)):
            return self._left(self._local_kind, _text(command))
        return None

    def _left(self, kind: Kind, text: str, way_back: str | None = None) -> Leftover:
        return Leftover(self._call.id, kind, text, way_back)

    def _way_back(self, command: Command) -> str | None:
        return lasting.way_back(command, watched.output_of(self._reader, self._call.id))

    def _cause_of(self, ref: str) -> str:
        commands = [each for each in self._reading.commands if each.is_local]
        moving = [each for each in commands if lasting.changes_history(each, moves_head=moves_head(each))]
        named = [each for each in moving if lasting.may_move(each, ref)]
        suspects = named or [each for each in commands if id(each) in self._unknown][:1] or commands[:1]
        return "; ".join(map(_text, suspects[:3])) or self._call.tool

    def _keeps_to_the_project(self, command: Command) -> bool:
        if command.program == "git":
            return lasting.keeps_to_its_tree(command) and self._lies_in_the_project(command.cwd)
        written = [command.path(effect.word) for effect in effects_of(command)]
        return command.program in ("scp", "rsync") and bool(written) and all(map(self._lies_in_the_project, written))

    def _lies_in_the_project(self, path: str) -> bool:
        return is_known(path) and lies_in({self._call.project or "/"}, path)

    def _may_have_written_here(self) -> bool:
        """A hook does not know the commands that only look, and so wants a mirror for them."""
        here = [each for each in self._reading.commands if each.is_local]
        if any(effects_of(each) for each in here):
            return True
        return bool(self._reading.commands) and not any(map(only_looks, self._reading.commands))

    def _were_refs_at_rest(self) -> bool:
        """In its one repository, whose reflog would show a commit. One has then failed, and needs no reverting."""
        if not self._was_watched or self._moves or "GIT_" in self._line:
            return False
        folders = {each.cwd for each in self._reading.commands if each.is_local and each.program != "cd"}
        if not all(map(self._lies_in_the_project, folders)):
            return False
        log, *others = {f"{git_folder(folder)}/logs/HEAD" for folder in folders} or {""}
        began = microseconds(parse_timestamp(self._call.timestamp))
        return not others and os.path.exists(log) and not is_new(log, began)


def _acts_elsewhere(command: Command) -> bool:
    return not command.is_local or (command.program in _WITH_A_HOST_OPTION and arguments_of(command).has("-H --host"))


def _text(command: Command) -> str:
    return " › ".join([*command.place.way, str(command)])
