"""The programs that change no file, and the files that a program may read."""

import re

from audit.model.command import Command, once_per_command, without_version
from audit.shell.git import GitCall
from audit.shell.options import split
from audit.shell.writers import writing_of

# These write nothing but their output, unless the table of writers says otherwise.
READERS = frozenset(
    """: . [ [[ alias awk base64 basename break cat cd cmp column comm continue curl cut date declare df diff dig
    dirname du echo egrep env eval exit export false fgrep file find fold free gawk getent grep gsed head hexdump host
    hostname id jq journalctl kill less local ls lsblk lsof md5sum more nl nproc od paste pgrep ping popd printenv
    printf ps pushd pwd read readlink realpath return rev rg sed seq set sha1sum sha256sum shift shopt sleep sort source
    ss stat strings tac tail test tr trap tree true type uname uniq unset uptime wait wc which whoami xargs xxd
    yes yq""".split()
)
_SCRIPTS_THAT_WRITE = {
    **dict.fromkeys(("awk", "gawk"), r'>\s*["(]|system\('),
    **dict.fromkeys(("sed", "gsed"), r"(?:^|[;/gp\d])w\s+\S"),
}
_SEE_NO_CONTENT = frozenset("ls stat test [ echo printf file du wc find realpath readlink dirname basename cd".split())
_PATTERN_FIRST = frozenset("grep egrep fgrep zgrep rg ag sed gsed awk gawk jq yq".split())
_PATTERN_OPTIONS = "-e -f --regexp --file --expression"
_INTERPRETERS = frozenset({"python", "node", "nodejs", "deno", "bun", "perl", "ruby", "php"})
_INLINE = "-c -e -E -p -r --eval --print"


def only_reads(command: Command) -> bool:
    """Redirects aside."""
    if command.program == "git":
        return GitCall.of(command).only_reads()
    if (sign := _SCRIPTS_THAT_WRITE.get(command.program)) and any(re.search(sign, word) for word in command.args):
        return False
    if command.program == "find":
        return "-delete" not in command.args
    return not command.program or (command.program in READERS and not writing_of(command))


@once_per_command
def words_read(command: Command) -> list[str]:
    """Those that may name a file whose content the program sees."""
    if command.program in _SEE_NO_CONTENT:
        return command.input_files
    words = list(command.args)
    if command.program in _PATTERN_FIRST:
        valued = "-F -v" if "awk" in command.program else "-A -B -C -m"
        given = split(command.args, f"{_PATTERN_OPTIONS} {valued}")
        patterns = given.values("-e --regexp --expression") if given.has(_PATTERN_OPTIONS) else given.operands[:1]
        for pattern in filter(words.__contains__, patterns):
            words.remove(pattern)
    return command.input_files + words


def inline_script(command: Command) -> str:
    if without_version(command.program) not in _INTERPRETERS or writing_of(command):
        return ""
    stdin = command.stdin if len(command.stdin) > 1 else ""  # one character stands for what is not known
    return "\n".join([*split(command.args, _INLINE).values(_INLINE), stdin]).strip()
