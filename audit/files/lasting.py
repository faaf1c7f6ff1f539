"""Commits, pushes and changes on other machines outlast an undo. This names the command that would revert each."""

import re
import shlex
from collections.abc import Collection

from audit.model.command import Command, is_known
from audit.shell.git import GitCall
from storage.file_state import HeadFact, RefFact

_COMMITTING = ("commit", "cherry-pick", "revert")
_MOVING = ("merge", "rebase", "pull", "am")
_SWITCHING = ("checkout", "switch")
_MOVES = {"push": "refs/remotes/", "tag": "refs/tags/"}  # the others move HEAD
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


def told_of(head: HeadFact) -> tuple[str, str | None]:
    """What a mirror saw of HEAD, whatever program moved it, and the way back."""
    old, new = head["old"][:10], head["new"][:10]
    if not old.strip("0"):
        return f"(the first commit, {new})", None
    return f"(HEAD moved from {old} to {new})", "git switch -" if head["switched"] else f"git reset {old}"


def told_of_ref(ref: RefFact) -> tuple[str, str | None]:
    _, kind, name = ref["name"].split("/", 2)
    old, new, word = ref["old"][:10], ref["new"][:10], shlex.quote(name)
    if kind == "tags":
        return f"(the tag {name} was set)", f"git tag -d {word}"
    if kind == "heads" and old.strip("0"):
        return f"(the branch {name} moved from {old} to {new})", f"git branch -f {word} {old}"
    if kind == "heads":
        return f"(the branch {name} was made, at {new})", f"git branch -D {word}"
    if old.strip("0"):
        return f"(pushed to {name}: {old}..{new})", f"git revert {old}..{new} && git push"
    remote, _, branch = name.partition("/")
    return (
        f"(pushed {new} to {name})",
        f"{shlex.join(['git', 'push', remote, '--delete', branch])} (if it was new there)",
    )


def way_back(command: Command, output: str, seen: Collection[str]) -> str | None:
    """To be run where the command ran. `output` is that of its call, and `seen` the refs that were seen to move."""
    if command.program == "git":
        call = GitCall.of(command)
        is_told = command.is_local and any(name.startswith(_MOVES.get(call.name, "HEAD")) for name in seen)
        return None if is_told else _of_git(call, output)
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
    return "git switch -" if call.name in _SWITCHING else None
