"""What a `git` command is asked to do."""

from msgspec import Struct

from audit.model.command import Command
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

    @classmethod
    def of(cls, command: Command) -> "GitCall":
        options = split(command.args, VALUED["git"], options_end_at=0)
        name, *words = options.operands or [""]
        valued = _GIT_VALUED if name == "stash" else _GIT_VALUED.replace(" -m ", " ")
        return cls(command, options, name, words, split(words, valued))

    @property
    def action(self) -> str:
        """Of `stash` and `worktree`."""
        return self.given.operands[0] if self.given.operands and self.words[0] != "--" else "push"

    def may_discard(self) -> bool:
        given = self.given
        conditions = {
            "checkout": given.has(GIT_FORCE) or not given.has("-b -B --orphan --detach"),
            "restore": given.has("-W --worktree") or not given.has("-S --staged"),
            "reset": given.has("--hard --merge"),
            "switch": given.has(GIT_FORCE),
            "rm": True,
            "clean": True,
            "stash": self.action in ("push", "save", "pop", "apply", "drop", "clear"),
            "checkout-index": given.has(GIT_FORCE),
            "read-tree": given.has("-u"),
            "worktree": self.action == "remove" and given.has(GIT_FORCE),
        } | dict.fromkeys(GIT_SEQUENCES, given.has("--abort --skip"))
        return conditions.get(self.name, False) and not given.has("-n --dry-run -h --help --cached")

    def only_reads(self) -> bool:
        """The index is no file of the user's."""
        is_idle = self.name in ("reset", "restore", "clean", "rm") and not self.may_discard()
        return (
            self.name in _GIT_READERS
            or (is_idle and not self.given.has("--keep"))
            or (self.name in ("stash", "worktree") and self.action in ("list", "show"))
        )
