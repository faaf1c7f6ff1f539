"""The uncommitted work that a Git command would discard."""

import os
from collections.abc import Callable, Mapping

from msgspec import Struct, field

from audit.files.git import GitFailed, Repository
from audit.files.names import matches
from audit.files.survey import Clock
from audit.shell.manuals import VALUED
from audit.shell.model import Command, is_known
from audit.shell.options import Arguments, split

_VALUED = "-b -B -c -C -s -e --orphan --source --exclude --conflict --pathspec-from-file"
_FORCE = "-f --force --discard-changes"
_ALL = [":/"]


class GitCall(Struct):
    command: Command
    options: Arguments  # those before the subcommand
    name: str
    words: list[str]  # after the subcommand

    @classmethod
    def of(cls, command: Command) -> "GitCall":
        options = split(command.args, VALUED["git"], options_end_at=0)
        name, *words = options.operands or [""]
        return cls(command, options, name, words)

    def may_switch(self) -> bool:
        """Whether it may move to another commit, which is more than a change of files."""
        operands = split(self.words, _VALUED).operands
        return (
            self.name in ("checkout", "switch", "reset")
            and "--" not in self.words
            and bool({*operands} - {".", "HEAD"})
        )

    def repository(self, cwd: str, env: Mapping[str, str]) -> Repository:
        """Where its own folder is not known, the call's is the best guess."""
        is_placed = all(map(is_known, (self.command.cwd, *self.options.values("-C"))))
        return Repository(*((self.command.cwd, self.options) if is_placed else (cwd, Arguments({}, []))), env)


class Discard(Struct):
    call: GitCall
    repository: Repository
    modified: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)  # files and whole folders
    staged: list[str] = field(default_factory=list)  # the index holds a third content of these
    committed: list[str] = field(default_factory=list)  # changed too, but no work is lost with them
    problem: str | None = None  # why it cannot be saved at all


def discard_of(call: GitCall, cwd: str, env: Mapping[str, str], clock: Clock) -> Discard | None:
    discard = Discard(call, call.repository(cwd, env))
    if not discard.repository.top:
        return None
    try:
        if clock.is_up():
            raise GitFailed
        _FINDERS[call.name](discard, split(call.words, _VALUED))
    except GitFailed:
        discard.problem = "Git could not say in time what it would discard"
    return discard


def may_discard(call: GitCall) -> bool:
    if call.name not in _FINDERS:
        return False
    given = split(call.words, _VALUED)
    if given.has("-n --dry-run -h --help --cached"):
        return False
    conditions = {
        "checkout": given.has(_FORCE) or not given.has("-b -B --orphan --detach"),
        "restore": given.has("-W --worktree") or not given.has("-S --staged"),
        "reset": given.has("--hard"),
        "switch": given.has(_FORCE),
        "stash": given.operands[:1] in (["drop"], ["clear"]),
        "worktree": given.operands[:1] == ["remove"] and given.has(_FORCE),
    }
    return conditions.get(call.name, True)


def _overwrite(discard: Discard, pathspec: list[str], revision: str | None, *, index_too: bool = True) -> None:
    """Without a revision, the files are taken from the index."""
    repository = discard.repository
    for letters, path in repository.status(pathspec):
        if revision or letters[1] != " ":
            discard.modified.append(path)
        if revision and index_too and letters[0] in "MA" and letters[1] != " ":
            discard.staged.append(path)
    if revision and revision != "HEAD" and repository.is_revision(revision):
        discard.committed = repository.differing_from(revision, pathspec)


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
    if given.has(_FORCE) and not any(os.path.lexists(os.path.join(discard.repository.folder, x)) for x in operands):
        _overwrite(discard, _ALL, revision or "HEAD")


def _restore(discard: Discard, given: Arguments) -> None:
    index_too = given.has("-S --staged")
    revision = given.value("-s --source") or ("HEAD" if index_too else None)
    _overwrite(discard, _pathspec(discard, given, given.operands), revision, index_too=index_too)


def _reset(discard: Discard, given: Arguments) -> None:
    _overwrite(discard, _ALL, "".join(given.operands[:1]) or "HEAD")


def _rm(discard: Discard, given: Arguments) -> None:
    if pathspec := _pathspec(discard, given, given.operands):
        if given.has(_FORCE):
            _overwrite(discard, pathspec, "HEAD")
        discard.committed = [] if pathspec is _ALL else discard.repository.files(pathspec)


def _clean(discard: Discard, given: Arguments) -> None:
    options = ["--others", "--directory"] + ["--exclude-standard"] * (not given.has("-x"))
    options += ["--ignored"] if given.has("-X") else [f"--exclude={each}" for each in given.values("-e --exclude")]
    flags = "".join(word for word in discard.call.words if word[:1] == "-" and word[:2] != "--")
    takes_repositories = flags.count("f") + discard.call.words.count("--force") > 1
    for path in discard.repository.files(_pathspec(discard, given, given.operands), *options):
        if path.endswith("/") and not (given.has("-d -X") or given.operands):
            continue
        if not os.path.lexists(os.path.join(path, ".git")):
            discard.untracked.append(path.rstrip("/"))
        elif takes_repositories:
            discard.problem = f"{path} is a repository of its own"


def _stash(discard: Discard, _: Arguments) -> None:
    if discard.repository.is_revision("refs/stash"):
        discard.problem = "a stash is no file"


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
}
