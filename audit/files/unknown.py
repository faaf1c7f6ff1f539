"""The commands that may have changed files of which no state was saved."""

import os
from collections.abc import Iterator

from audit.files.changes import Selection
from audit.files.kinds import GitCall, names_its_files, only_reads
from audit.shell.model import Command, Reading, is_known
from audit.shell.reader import read
from audit.shell.writers import redirected_files, writing_of
from storage.reader import Reader

_COMMANDS = """SELECT id, cwd, JSON_EXTRACT(CAST(data AS TEXT), '$.tool_input.command')
    FROM calls LEFT JOIN contents ON digest = request_digest
    WHERE tool_name IN ('Bash', 'Monitor', 'PowerShell') AND status NOT IN ('blocked', 'rejected') AND {} ORDER BY id"""


def unknown_commands(reader: Reader, selection: Selection) -> list[tuple[int, str]]:
    """Among those to undo. Each once, with the id of its first call."""
    found: dict[str, int] = {}
    for id, cwd, line in reader.tuples(_COMMANDS.format(selection.calls), selection.parameters):
        if not isinstance(line, str):
            found.setdefault("(a command whose text was erased)", id)
            continue
        reading = read(line, cwd or "/", os.environ)
        for command in unknown_in(reading):
            found.setdefault(" › ".join([*command.place.way, str(command)]), id)
        if reading.gaps:
            found.setdefault("(a command that could not be read in full)", id)
    return [(id, text) for text, id in found.items()]


def unknown_in(reading: Reading) -> Iterator[Command]:
    """On any machine."""
    wrappers = {id(each.place.parent) for each in reading.commands}
    return (each for each in reading.commands if not _is_understood(each, id(each) in wrappers))


def _is_understood(command: Command, is_wrapper: bool) -> bool:
    written = redirected_files(command)
    if not names_its_files(command):
        is_placed = command.is_local or not written
        return is_placed and (is_wrapper or only_reads(command)) and _are_known(command, written)
    writing, parent = writing_of(command), command.place.parent
    if not command.is_local or (writing and writing.writer.writes_more) or _may_switch(command):
        return False
    if not (parent and parent.program == "find"):
        written += command.args[-1:] if writing and writing.writer.way == "edit" else command.args
    return _are_known(command, written)


def _are_known(command: Command, words: list[str]) -> bool:
    return all(is_known(os.path.join(command.cwd, word)) for word in words)


def _may_switch(command: Command) -> bool:
    """Whether Git may move to another commit, which is more than a change of files."""
    if command.program != "git":
        return False
    call = GitCall.of(command)
    others = (
        word for word in call.given.operands if word not in ("HEAD", ".") and not os.path.lexists(command.path(word))
    )
    return call.name in ("checkout", "switch", "reset") and "--" not in call.words and any(others)
