"""The uncommitted work that a Git command would discard."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct, field

from audit.files.git import GitFailed, Repository
from audit.files.names import matches
from audit.files.survey import Clock
from audit.model.command import Command, is_known
from audit.shell.git import GIT_FORCE, GIT_SEQUENCES, GitCall
from audit.shell.options import Arguments

_ALL = [":/"]
_STAGING = ("add", "reset", "restore", "rm", "mv", "stash")


class Discard(Struct):
    call: GitCall
    repository: Repository
    earlier: set[str]  # what the command line does to the index before, by Git's subcommand
    unstaging: list[GitCall]  # among that, the latest `reset` and `rm` that leave the files alone
    modified: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)  # files and whole folders
    staged: list[str] = field(default_factory=list)  # the index holds a third content of these
    recoverable: list[str] = field(default_factory=list)  # changed too, but Git keeps their content
    problem: str | None = None  # why it cannot be saved at all


def discards_of(commands: Sequence[Command], cwd: str, env: Mapping[str, str], clock: Clock) -> list[Discard]:
    discards: dict[object, Discard] = {}
    earlier: set[str] = set()
    unstaging: dict[str, GitCall] = {}
    for call in (GitCall.of(each) for each in commands if each.program == "git" and each.is_local):
        key = call.command.cwd, call.command.args, frozenset(earlier)
        if call.may_discard() and key not in discards:
            repository = repository_of(call, cwd, env)
            discards[key] = _find(Discard(call, repository, earlier, list(unstaging.values())), clock)
        if call.name in ("reset", "rm") and not call.may_discard():
            unstaging[call.name] = call
        if call.name == "commit":
            earlier = earlier & {"stash"} | {"commit"}
        elif call.name in _STAGING and (call.name != "stash" or call.action in ("push", "save")):
            earlier = earlier | {call.name}
            if _stashes_untracked(call):
                earlier.add("add")
    return list(discards.values())


def repository_of(call: GitCall, cwd: str, env: Mapping[str, str]) -> Repository:
    """Where its own folder is not known, the hook call's is the best guess."""
    is_placed = all(map(is_known, (call.command.cwd, *call.options.values("-C"))))
    if not is_placed:
        return Repository(cwd, Arguments({}, []), env)
    return Repository(call.command.cwd, call.options, env)


def _find(discard: Discard, clock: Clock) -> Discard:
    try:
        if clock.is_up():
            raise GitFailed("the hook's time is up")
        if discard.repository.top:
            _FINDERS[discard.call.name](discard, discard.call.given)
            discard.recoverable += _exposed_earlier(discard)
    except GitFailed as failure:
        discard.problem = f"Git could not say what it would discard ({failure})"
    return discard


def _exposed_earlier(discard: Discard) -> Iterator[str]:
    """Files that Git holds now, and that the line first turns into changes or into untracked files."""
    repository = discard.repository
    for call in discard.unstaging:
        if call.name == "rm":
            yield from repository.files(_pathspec(discard, call.given, call.given.operands))
        elif repository.is_revision(revision := "".join(call.given.operands[:1])):
            yield from repository.differing_from(revision, _ALL)


def _overwrite(discard: Discard, pathspec: list[str], revision: str | None, *, index_too: bool = True) -> None:
    """Without a revision, the files are taken from the index, which may have changed by then."""
    repository = discard.repository
    is_unstaged = bool(discard.earlier - {"add", "commit"})
    for letters, path in repository.status(pathspec, untracked=bool(revision) and "add" in discard.earlier):
        if revision or is_unstaged or letters[1] != " ":
            discard.modified += [path, _in_the_way_of(path)]
        if (is_unstaged or (revision and index_too)) and letters[0] in "MA" and letters[1] in "MDT":
            discard.staged.append(path)
    discard.modified += repository.assumed_unchanged(pathspec)
    if revision and revision != "HEAD" and repository.is_revision(revision):
        discard.recoverable += repository.differing_from(revision, pathspec)
    if revision and revision != "HEAD" and "commit" in discard.earlier:
        discard.recoverable += [path for _, path in repository.status(pathspec, untracked=True)]


def _in_the_way_of(path: str) -> str:
    """Git removes a file or symlink that stands where it needs a folder."""
    while os.path.islink(folder := os.path.dirname(path)) or not os.path.isdir(folder):
        path = folder
    return path


def _pathspec(discard: Discard, given: Arguments, words: list[str]) -> list[str]:
    if given.has("--pathspec-from-file") or not all(map(is_known, words)):
        return _ALL
    return [name for word in words for name in matches(word, discard.repository.folder)]


def _checkout(discard: Discard, given: Arguments) -> None:
    words, operands = discard.call.words, list(given.operands)
    if "--" in words:
        has_revision = len(operands) > len(words) - words.index("--") - 1
    else:
        has_revision = bool(operands) and discard.repository.is_revision(operands[0])
    revision = operands.pop(0) if has_revision else None
    if pathspec := _pathspec(discard, given, operands):
        _overwrite(discard, pathspec, revision)
    elif given.has("-p --patch"):
        _overwrite(discard, _ALL, revision)
    if given.has(GIT_FORCE) and not any(os.path.lexists(os.path.join(discard.repository.folder, x)) for x in operands):
        _overwrite(discard, _ALL, revision or "HEAD")


def _restore(discard: Discard, given: Arguments) -> None:
    index_too = given.has("-S --staged")
    revision = given.value("-s --source") or ("HEAD" if index_too else None)
    _overwrite(discard, _pathspec(discard, given, given.operands), revision, index_too=index_too)


def _reset(discard: Discard, given: Arguments) -> None:
    _overwrite(discard, _ALL, "".join(given.operands[:1]) or "HEAD")


def _abort(discard: Discard, _: Arguments) -> None:
    _overwrite(discard, _ALL, "ORIG_HEAD" if discard.call.name in ("rebase", "am") else "HEAD")


def _rm(discard: Discard, given: Arguments) -> None:
    if pathspec := _pathspec(discard, given, given.operands):
        if given.has(GIT_FORCE):
            _overwrite(discard, pathspec, "HEAD")
        discard.recoverable = [] if pathspec is _ALL else discard.repository.files(pathspec)


def _clean(discard: Discard, given: Arguments) -> None:
    options = ["--others", "--directory"]
    if not given.has("-x"):
        options.append("--exclude-standard")
    options += ["--ignored"] if given.has("-X") else [f"--exclude={each}" for each in given.values("-e --exclude")]
    flags = "".join(word for word in discard.call.words if word[:1] == "-" and word[:2] != "--")
    takes_repositories = flags.count("f") + discard.call.words.count("--force") > 1
    pathspec = _pathspec(discard, given, given.operands)
    if discard.earlier & {"reset", "restore", "rm"}:  # a staged file may be untracked by then
        discard.modified = [path for letters, path in discard.repository.status(pathspec) if letters[0] == "A"]
    for path in discard.repository.files(pathspec, *options):
        if path.endswith("/") and not (given.has("-d -X") or given.operands):
            continue
        if not os.path.lexists(os.path.join(path, ".git")):
            discard.untracked.append(path.rstrip("/"))
        elif takes_repositories:
            discard.problem = f"{path} is a repository of its own"


def _stash(discard: Discard, _: Arguments) -> None:
    call, repository = discard.call, discard.repository
    if call.action in ("push", "save"):
        discard.recoverable = [path for _, path in repository.status(_ALL, untracked=_stashes_untracked(call))]
        return
    if call.action in ("pop", "apply"):
        name = "".join(call.given.operands[1:2]) or "0"
        stash = f"stash@{{{name}}}" if name.isdecimal() else name
        discard.recoverable = repository.in_stash(stash) if repository.is_revision(stash) else []
        return
    if drops_its_own := "stash" in discard.earlier:
        _overwrite(discard, _ALL, "HEAD")
    if not (drops_its_own and call.words == ["drop"]) and repository.is_revision("refs/stash"):
        discard.problem = "a stash is no file"


def _stashes_untracked(call: GitCall) -> bool:
    return call.name == "stash" and call.given.has("-u -a --include-untracked --all")


def _worktree(discard: Discard, given: Arguments) -> None:
    other = discard.repository.at("".join(given.operands[1:2]))
    if other.top:
        discard.modified = [path for _, path in other.status([], untracked=True)]


_FINDERS: dict[str, Callable[[Discard, Arguments], None]] = {
    "checkout": _checkout,
    "restore": _restore,
    "reset": _reset,
    "switch": _reset,
    "rm": _rm,
    "clean": _clean,
    "stash": _stash,
    "worktree": _worktree,
    "checkout-index": _restore,
    "read-tree": _reset,
} | dict.fromkeys(GIT_SEQUENCES, _abort)
