"""Commits, pushes and changes on other machines outlast an undo. This names the command that would revert each."""

import re
import shlex

from audit.model.command import Command, is_known
from audit.shell.git import GitCall

SWITCH_BACK = "git switch -"

_COMMITTING = ("commit", "cherry-pick", "revert")
_MOVING = ("merge", "rebase", "pull", "am")
_SWITCHING = ("checkout", "switch")
_MOVES = {"push": "refs/remotes/", "tag": "refs/tags/"}  # the others move HEAD
_STAGING = ("add", "mv", "rm")
_IN_ITS_TREE = (*_COMMITTING, *_MOVING, *_SWITCHING, *_STAGING, "reset", "restore", "stash")
_IF_SO = "(if it moved HEAD, and nothing followed)"
_NEW_COMMIT = r"\[[^\]\n]{1,300} ([0-9a-f]{7,64})\] "
_PUSHED_RANGE = r"\b([0-9a-f]{7,64}\.\.[0-9a-f]{7,64}) "
_SERVICES = frozenset("systemctl service qm pct docker podman virsh".split())
_OPPOSITES = {"start": "stop", "enable": "disable", "mask": "unmask", "pause": "unpause", "suspend": "resume"}
_OPPOSITES |= {other: one for one, other in _OPPOSITES.items()}


def changes_history(command: Command, *, moves_head: bool) -> bool:
    """`moves_head` says whether a checkout or reset names a commit, and not files."""
    if command.program != "git":
        return False
    call = GitCall.of(command)
    if call.given.has("--dry-run --abort --help --no-commit"):
        return False
    if call.name == "tag":
        return bool(call.given.operands) and not call.given.has("-l --list -v --contains --points-at")
    return call.name in (*_COMMITTING, *_MOVING, "push") or moves_head


def moves_own_head(command: Command) -> bool:
    """Of a command that changes history: whether it does so by the HEAD of its own folder's repository."""
    call = GitCall.of(command)
    return command.is_local and call.name not in _MOVES and not call.options.has("-C --git-dir --work-tree")


def may_move(command: Command, ref: str) -> bool:
    """Of a command that changes history."""
    return ref.startswith(_MOVES.get(GitCall.of(command).name, "HEAD"))


def keeps_to_its_tree(command: Command) -> bool:
    return GitCall.of(command).name in _IN_ITS_TREE and moves_own_head(command)


def unstaging(command: Command) -> str | None:
    """For a command that stages changes."""
    if command.program != "git" or (call := GitCall.of(command)).name not in _STAGING or call.given.has("-n --dry-run"):
        return None
    paths = call.given.operands
    return shlex.join(["git", "reset", "--", *paths]) if paths and all(map(is_known, paths)) else "git reset"


def way_back(command: Command, output: str) -> str | None:
    """To be run where the command ran. `output` is that of its call."""
    if command.program == "git":
        return _of_git(GitCall.of(command), output)
    verbs = [word for word in command.args if word in _OPPOSITES]
    if command.program in _SERVICES and len(verbs) == 1 and all(map(is_known, command.words)):
        return shlex.join(_OPPOSITES.get(word, word) for word in command.words)
    return None


def _of_git(call: GitCall, output: str) -> str | None:
    if call.name == "push":
        pushed = re.search(_PUSHED_RANGE, output)
        return f"git revert {pushed[1] if pushed else 'COMMIT'} && git push"
    if call.given.has("--amend"):
        return f"git reset 'HEAD@{{1}}' {_IF_SO}"
    if call.name in _COMMITTING:
        commit = re.search(_NEW_COMMIT, output)
        return f"git reset {commit[1]}~ (if nothing followed)" if commit else f"git reset HEAD~ {_IF_SO}"
    if call.name == "tag":
        is_new = not call.given.has("-d --delete -f --force")
        return f"git tag -d {shlex.quote(call.given.operands[0])} (if it was new)" if is_new else None
    if call.name in (*_MOVING, "reset"):
        return f"git reset ORIG_HEAD {_IF_SO}"
    return SWITCH_BACK if call.name in _SWITCHING else None
