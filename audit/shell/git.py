"""What a `git` command is asked to do."""

from collections.abc import Callable

from msgspec import Struct

from audit.model.command import Command, once_per_command
from audit.shell.options import Arguments, split
from audit.shell.valued_options import VALUED

_GIT_READERS = frozenset(
    """add blame branch cat-file check-ignore commit config describe diff fetch grep log ls-files ls-remote ls-tree
    merge-base push reflog remote rev-list rev-parse shortlog show show-ref status tag version""".split()
)
_GIT_VALUED = "-b -B -c -C -s -e -m --orphan --source --exclude --conflict --pathspec-from-file"
GIT_FORCE = "-f --force --discard-changes"
GIT_SEQUENCES = ("merge", "rebase", "cherry-pick", "revert", "am")  # they stop at a conflict, for the user to resolve


class GitCall(Struct):
    command: Command
    options: Arguments  # those before the subcommand
    name: str
    words: list[str]  # after the subcommand
    given: Arguments  # the same, split

    @staticmethod
    @once_per_command
    def of(command: Command) -> "GitCall":
        options = split(command.args, VALUED["git"], options_end_at=0)
        name, *words = options.operands or [""]
        valued = _GIT_VALUED if name == "stash" else _GIT_VALUED.replace(" -m ", " ")
        return GitCall(command, options, name, words, split(words, valued))

    @property
    def action(self) -> str:
        """Of `stash` and `worktree`."""
        return self.given.operands[0] if self.given.operands and self.words[0] != "--" else "push"

    def may_discard(self) -> bool:
        discards = _DISCARDING.get(self.name)
        return discards is not None and discards(self) and not self.given.has("-n --dry-run -h --help --cached")

    def only_reads(self) -> bool:
        """The index is no file of the user's."""
        is_idle = self.name in ("reset", "restore", "clean", "rm") and not self.may_discard()
        return (
            self.name in _GIT_READERS
            or (is_idle and not self.given.has("--keep"))
            or (self.name in ("stash", "worktree") and self.action in ("list", "show"))
        )


_DISCARDING: dict[str, Callable[[GitCall], bool]] = {
    "checkout": lambda call: call.given.has(GIT_FORCE) or not call.given.has("-b -B --orphan --detach"),
    "restore": lambda call: call.given.has("-W --worktree") or not call.given.has("-S --staged"),
    "reset": lambda call: call.given.has("--hard --merge"),
    "stash": lambda call: call.action in ("push", "save", "pop", "apply", "drop", "clear"),
    "read-tree": lambda call: call.given.has("-u"),
    "worktree": lambda call: call.action == "remove" and call.given.has(GIT_FORCE),
    **dict.fromkeys(("rm", "clean"), lambda _: True),
    **dict.fromkeys(("switch", "checkout-index"), lambda call: call.given.has(GIT_FORCE)),
    **dict.fromkeys(GIT_SEQUENCES, lambda call: call.given.has("--abort --skip")),
}
