"""The commands that may have changed files of which no state was saved."""

import os
from collections.abc import Iterator

from audit.files.guesses import naming_words
from audit.model.actions import Run
from audit.model.assistant import Assistants
from audit.model.command import Command, Reading, is_known
from audit.shell.effects import effects_of
from audit.shell.git import GitCall
from audit.shell.reader import read
from storage.reader import Reader
from storage.reads import changes
from storage.reads.changes import Selection


def unknown_commands(reader: Reader, selection: Selection, assistants: Assistants) -> list[tuple[int, str]]:
    """Among those to undo. Each once, with the id of its first call."""
    found: dict[str, int] = {}
    for call in changes.commands(reader, selection):
        run = assistants[call.assistant].wire.action_of(call.tool, call.input, call.cwd or "/")
        if not isinstance(run, Run) or not call.request:
            found.setdefault("(a command whose text was erased)", call.id)
            continue
        reading = read(run.command, call.cwd or "/", os.environ, dialect=run.dialect)
        for command in unknown_in(reading):
            found.setdefault(" › ".join([*command.place.way, str(command)]), call.id)
        if reading.gaps:
            found.setdefault("(a command that could not be read in full)", call.id)
    return [(id, text) for text, id in found.items()]


def unknown_in(reading: Reading) -> Iterator[Command]:
    """On any machine."""
    wrappers = reading.wrapper_ids()
    return (each for each in reading.commands if not _is_understood(each, id(each) in wrappers))


def _is_understood(command: Command, is_wrapper: bool) -> bool:
    effects, parent = effects_of(command), command.place.parent
    is_saved_by_git = command.program == "git" and _is_saved_git_call(command)
    if not (is_wrapper or effects.is_complete or is_saved_by_git):
        return False
    if not command.is_local:
        return not (effects.changes or is_saved_by_git)
    is_fed_by_find = command.program == "find" or (parent and parent.program == "find")
    changes = [effect for effect in effects.changes if effect.redirect or not is_fed_by_find]
    words = naming_words(changes) + list(command.args if is_saved_by_git else ())
    return all(is_known(os.path.join(command.cwd, word)) for word in words)


def _is_saved_git_call(command: Command) -> bool:
    """Moving to another commit is more than a change of files."""
    call = GitCall.of(command)
    named = (word for word in call.given.operands if word not in ("HEAD", "."))
    names_a_commit = "--" not in call.words and not all(os.path.lexists(command.path(word)) for word in named)
    may_switch = call.name in ("checkout", "switch", "reset") and names_a_commit
    return (call.name in ("apply", "mv") or call.may_discard()) and not may_switch
