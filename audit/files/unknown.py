"""The commands that may change files which their words do not name."""

import os
from collections.abc import Iterator, Sequence

from audit.files.looking import only_looks
from audit.model.command import Command, Reading, is_known
from audit.shell.effects import Effect, effects_of, names_all_effects
from audit.shell.git import GitCall


def unknown_in(reading: Reading) -> Iterator[Command]:
    """On any machine."""
    wrappers = reading.wrapper_ids() | _ids_of_piped_scripts(reading)
    return (each for each in reading.commands if not _is_understood(each, id(each) in wrappers))


def _ids_of_piped_scripts(reading: Reading) -> set[int]:
    """After `bash < fix.sh`, a command without a name stands for the script, whose own commands follow."""
    were_read = {command.place.script for command in reading.commands}
    return {id(command) for path, command in reading.scripts if path in were_read and not is_known(command.program)}


def _is_understood(command: Command, is_wrapper: bool) -> bool:
    effects, parent = effects_of(command), command.place.parent
    is_saved_by_git = command.program == "git" and _is_saved_git_call(command)
    if not (is_wrapper or names_all_effects(command) or is_saved_by_git or only_looks(command)):
        return False
    if not command.is_local:
        return not (effects or is_saved_by_git)
    is_fed_by_find = command.program == "find" or (parent and parent.program == "find")
    changes = [effect for effect in effects if effect.redirect or not is_fed_by_find]
    words = _naming_words(changes) + list(command.args if is_saved_by_git else ())
    return all(is_known(os.path.join(command.cwd, word)) for word in words)


def _naming_words(changes: Sequence[Effect]) -> list[str]:
    """The script of `sed -i` names no file, so of an edit only the last word counts."""
    edited = [effect.word for effect in changes if effect.kind == "edit"]
    sources = [source for effect in changes if effect.copy for source in effect.copy.sources]
    return [*(effect.word for effect in changes if effect.kind != "edit"), *sources, *edited[-1:]]


def _is_saved_git_call(command: Command) -> bool:
    call = GitCall.of(command)
    return (call.name in ("apply", "mv") or call.may_discard()) and not moves_head(command)


def moves_head(command: Command) -> bool:
    """Moving to another commit is more than a change of files."""
    if command.program != "git" or (call := GitCall.of(command)).name not in ("checkout", "switch", "reset"):
        return False
    named = (word for word in call.given.operands if word not in ("HEAD", "."))
    return "--" not in call.words and not all(os.path.lexists(command.path(word)) for word in named)
