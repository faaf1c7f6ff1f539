"""What a program starts where the shell alone does not say: its code, its tasks, its SQL files, its command."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from audit.model.command import Command, program_name, readable
from audit.shell import interpreters, sql
from audit.shell.options import split
from audit.shell.readers import READERS
from audit.shell.state import Shell
from audit.shell.unwrapping import Start, is_wrapper
from audit.shell.writers import WRITERS
from audit.shell.written_files import Files

# Their operands are names and texts, however much these look like a command.
TAKING_TEXT = READERS | frozenset(
    """ack ag apk apropos apt apt-cache apt-file apt-get aptitude brew cheat chatgpt claude codex copilot cowsay dnf
    dpkg dpkg-query emerge figlet gemini gh git glab groups help history info journalctl killall last locate logger llm
    mail man notify-send pacman passwd pidof pinfo pip pip3 pkill plocate pytest rc-service rpm say service snap
    sudoedit supervisorctl systemctl tldr useradd userdel usermod wall whatis whereis write yum zgrep zypper""".split()
)
# As a program's first operand, these are far more often its own subcommand.
_VERBS = frozenset(
    "at batch console cp del delete env eval exec find format halt init install kill make migrate mv patch poweroff "
    "reboot rm rmdir run script shutdown source sql test touch truncate unlink watch".split()
)
_NODE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all")
_COMPOSER = ("composer", "composer.phar")
_REMOTE_RUNNERS = frozenset("salt salt-ssh salt-call fly flyctl lftp sftp aws az".split())
_BEFORE_A_COMMAND = ("run", "exec")
_BEFORE_A_LINE = ("exec-env", "exec-file", "shell", "ssh", "sh", "cmd")
# As in `heroku pg:psql` and `turso db shell`: the texts that follow are statements.
_SQL_CONSOLES = frozenset("psql pg:psql sql db d1 dbshell sql:query sqlq dbal:run-sql doctrine:query:sql".split())
_PROGRAM = r"(/(usr/)?(local/)?s?bin/)?[A-Za-z][\w.@+-]*"
_NAMING_A_FILE = r"(?im)(?:^|;)[ \t]*+(?:source|\\\.|\\ir?|\\include|\.read|@)[ \t]*+['\"]?([^\s;'\"]+)"
_GUESSED = " …"  # ends the layer of an unknown program
_MAX_FILES = 200


def inferred_from(command: Command, files: Files, shell: Shell) -> Iterable[Start]:
    """The larger readers are imported where they are needed, since most commands need none."""
    program = command.program
    if program in sql.PROGRAMS:
        return _sql_files(command, files)
    if program in ("make", "gmake"):
        from audit.shell.makefiles import started_by_make

        return started_by_make(command, files, shell.exported)
    if program == "just":
        from audit.shell.justfiles import started_by_just

        return started_by_just(command, files)
    if program in _REMOTE_RUNNERS:
        from audit.shell.remote_runners import RUNNERS

        return RUNNERS[program](command)
    return () if program in TAKING_TEXT and "awk" not in program else _of_other_program(command, files, shell)


def is_a_guess(command: Command) -> bool:
    """Whether it is only what an unknown program seems to be given to run."""
    return command.place.is_inferred and "".join(command.place.way[-1:]).endswith(_GUESSED)


def _of_other_program(command: Command, files: Files, shell: Shell) -> Iterator[Start]:
    program = command.program
    yield from interpreters.started_by_code(command, files, shell.home)
    tasks = list(_package_scripts(command, files)) if program in (*_NODE_RUNNERS, *_COMPOSER) else []
    yield from tasks
    if not _SQL_CONSOLES.isdisjoint(command.args[:3]):
        statements = [word for word in (*command.args, command.stdin) if " " in word]
        yield from (Start(readable(program), [sql.ANY_CLIENT, each]) for each in statements)
    is_known = program in WRITERS or interpreters.language_of_program(program) or is_wrapper(command)
    if not tasks and not is_known:
        yield from (Start(readable(program) + _GUESSED, words) for words in _handed_on(command) if words)


def _package_scripts(command: Command, files: Files) -> Iterable[Start]:
    from audit.shell.package_scripts import started_by_composer, started_by_node_runner

    started_by = started_by_composer if command.program in _COMPOSER else started_by_node_runner
    return started_by(command, files)


def _handed_on(command: Command) -> Iterator[Sequence[str]]:
    """What an unknown program is evidently given to run: after `--`, after `run` or `exec`, or as its operands."""
    if "--" in command.args:
        yield command.args[command.args.index("--") + 1 :]
        return
    for words in _from_the_first_operand(command.args):
        if words[0] in _BEFORE_A_LINE and " " in words[-1]:
            yield ["sh", "-c", words[-1]]
        elif words[0] in _BEFORE_A_COMMAND:
            for rest in _from_the_first_operand(words[1:]):
                yield ["sh", "-c", *rest] if len(rest) == 1 and " " in rest[0] else rest
        elif (
            not is_a_guess(command) and len(words) > 1 and re.fullmatch(_PROGRAM, words[0]) and _is_no_subcommand(words)
        ):
            yield words


def _from_the_first_operand(args: Sequence[str]) -> Iterator[Sequence[str]]:
    """Any option before it may take a value."""
    for _ in range(4):
        given = split(args, options_end_at=0)
        if given.operands:
            yield given.operands
        if not given.doubtful:
            return
        args = given.operands[1:]


def _is_no_subcommand(words: Sequence[str]) -> bool:
    if program_name(words[0]) not in _VERBS:
        return True
    return words[0] == "rm" and words[1][:1] == "-" and words[-1][:1] == "/"


def _sql_files(command: Command, files: Files) -> Iterator[Start]:
    text = sql.sql_of(command)
    named = [*re.findall(_NAMING_A_FILE, text), *sql.files_named(command)][:_MAX_FILES]
    sources = [*files.sources_in(text), *(files.source(command.place.machine, command.path(name)) for name in named)]
    for source in filter(None, dict.fromkeys(sources)):
        layer = readable(posixpath.basename(source.path or ""))
        if layer not in command.place.way and ":memory:" not in command.args:
            words = [command.program, "-"] if command.program != sql.ANY_CLIENT else [command.program, source.text]
            yield Start(layer, words, stdin=source.text, source=source)
