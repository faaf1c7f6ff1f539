"""What a command is to files, as far as its words alone tell."""

import re

from msgspec import Struct

from audit.shell.manuals import VALUED
from audit.shell.model import Command
from audit.shell.options import Arguments, split
from audit.shell.writers import redirected_files, writing_of

_INTERPRETERS = frozenset({"python", "node", "nodejs", "deno", "bun", "perl", "ruby", "php"})
_INLINE = "-c -e -E -p -r --eval --print"

# These write nothing but their output, unless the table of writers says otherwise.
_READERS = frozenset(
    """: . [ [[ alias awk base64 basename break cat cd cmp column comm continue curl cut date declare df diff dig
    dirname du echo egrep env eval exit export false fgrep file find fold free gawk getent grep gsed head hexdump host
    hostname id jq journalctl kill less local ls lsblk lsof md5sum more nl nproc od paste pgrep ping popd printenv
    printf ps pushd pwd read readlink realpath return rev rg sed seq set sha1sum sha256sum shift shopt sleep sort source
    ss stat strings tac tail test tr trap tree true type uname uniq unset uptime wait wc which whoami xargs xxd
    yes yq""".split()
)
_SCRIPTS_THAT_WRITE = dict.fromkeys(("awk", "gawk"), r'>\s*["(]|system\(') | {"sed": r"(?:^|[;/gp\d])w\s+\S"}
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


def may_change_files(command: Command) -> bool:
    """On this machine, and so that they can be saved first."""
    return command.is_local and bool(redirected_files(command) or names_its_files(command) or inline_script(command))


def names_its_files(command: Command) -> bool:
    """Whether its program changes files that can be told from its words."""
    if command.program == "git":
        call = GitCall.of(command)
        return call.name in ("apply", "mv") or call.may_discard()
    if command.program == "find":
        return "-delete" in command.args
    return writing_of(command) is not None


def only_reads(command: Command) -> bool:
    """Redirects aside."""
    if command.program == "git":
        return GitCall.of(command).only_reads()
    if (sign := _SCRIPTS_THAT_WRITE.get(command.program)) and any(re.search(sign, word) for word in command.args):
        return False
    return not command.program or (command.program in _READERS and not names_its_files(command))


def inline_script(command: Command) -> str:
    if command.program.rstrip("0123456789.") not in _INTERPRETERS or writing_of(command):
        return ""
    stdin = command.stdin if len(command.stdin) > 1 else ""  # one character stands for what is not known
    return "\n".join([*split(command.args, _INLINE).values(_INLINE), stdin]).strip()
