"""What a program starts where the shell alone does not say: its code, its tasks, its SQL files, its command."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from audit.model.command import SOMETHING, Command, program_name, readable
from audit.shell import interpreters, sql
from audit.shell.options import LOOKING, split
from audit.shell.read_only import READERS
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
_ELSEWHERE = frozenset("ssh rsh dsh mussh zlogin remote guest.run guest.start alloc run-command guestcontrol".split())
_RUNNING = _ELSEWHERE | {*_BEFORE_A_COMMAND, "exec-env", "exec-file", "shell", "sh", "cmd", "enter", "execute"}
_TAKING_A_LINE = frozenset("--command --cmd --run --exec --run-command --script --shell --inline".split())
_BEFORE_A_MESSAGE = frozenset("-m --message --description --title --name --comment --text --body".split())
# Wherever one of these stands among a program's first words, a command starts.
_ONLY_PROGRAMS = frozenset(
    """sudo bash sh /bin/sh /bin/bash /bin/rm dd zfs zpool qm pct lvremove wipefs mkfs.ext4 mkfs.xfs psql mysql mariadb
    mongosh redis-cli dropdb kubectl docker terraform aws gcloud restic borg rsync rclone""".split()
)
_MAX_OWN_WORDS = 8
_BEFORE_SQL = frozenset(
    "-c -e -q -Q -x -Query query exec execute --command --execute --query --query-string --sql --statement".split()
)
_SHOUTED_SQL = ("DROP TABLE ", "DROP DATABASE ", "DROP SCHEMA ", "TRUNCATE ", "DELETE FROM ")
_CHANGING_SQL = r"(?i)\s*+(drop\s++(table|database|schema|keyspace)|truncate|delete\s++from|update\s++\S++\s++set)\s"
# As in `heroku pg:psql` and `turso db shell`: the texts that follow are statements.
_SQL_CONSOLES = frozenset("psql pg:psql mysql sql db d1 dbshell sql:query sqlq dbal:run-sql doctrine:query:sql".split())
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

        return [*RUNNERS[program](command), *_given_as_sql(command)]
    return () if program in TAKING_TEXT and "awk" not in program else _of_other_program(command, files, shell)


def is_a_guess(command: Command) -> bool:
    """Whether it is only what an unknown program seems to be given to run."""
    return command.place.is_inferred and "".join(command.place.way[-1:]).endswith(_GUESSED)


def _of_other_program(command: Command, files: Files, shell: Shell) -> Iterator[Start]:
    program = command.program
    yield from interpreters.started_by_code(command, files, shell.home)
    tasks = list(_package_scripts(command, files)) if program in (*_NODE_RUNNERS, *_COMPOSER) else []
    yield from tasks
    yield from _given_as_sql(command)
    is_known = program in WRITERS or interpreters.language_of_program(program) or is_wrapper(command)
    if not tasks and not is_known:
        yield from (_guessed(command, words) for words in _handed_on(command) if words)


def _given_as_sql(command: Command) -> list[Start]:
    return [Start(readable(command.program), [sql.ANY_CLIENT, each]) for each in _statements(command)]


def _statements(command: Command) -> list[str]:
    """What a program that is no known client is evidently given as SQL."""
    if "sql" in command.program or not _SQL_CONSOLES.isdisjoint(command.args[:3]):
        is_a_checker = any(word in command.program for word in ("fluff", "format", "fmt", "lint", "glot"))
        return [] if is_a_checker else [word for word in (*command.args, command.stdin) if " " in word]
    if interpreters.language_of_program(command.program):
        return []
    shouted = [word for word in command.args[-1:] if word.startswith(_SHOUTED_SQL) and _is_no_message(command)]
    return shouted or [text for text in _texts_after(_BEFORE_SQL, command.args) if re.match(_CHANGING_SQL, text)]


def _is_no_message(command: Command) -> bool:
    """Of its last word."""
    return _BEFORE_A_MESSAGE.isdisjoint(command.words[-2:-1]) and LOOKING.isdisjoint(command.args)


def _texts_after(names: frozenset[str], args: Sequence[str]) -> Iterator[str]:
    """The values, of several words, of these options or subcommands."""
    for before, word in pairwise(("", *args)):
        name, _, value = word.partition("=")
        if " " in value and name in names:
            yield value
        elif " " in word and before in names:
            yield word


def _guessed(command: Command, words: Sequence[str]) -> Start:
    start = Start(readable(command.program) + _GUESSED, words)
    if not _ELSEWHERE.isdisjoint((command.program, *command.args[:3])):
        start.reaches, start.target = "host", SOMETHING
    return start


def _package_scripts(command: Command, files: Files) -> Iterable[Start]:
    from audit.shell.package_scripts import started_by_composer, started_by_node_runner

    started_by = started_by_composer if command.program in _COMPOSER else started_by_node_runner
    return started_by(command, files)


def _handed_on(command: Command) -> Iterator[Sequence[str]]:
    """What an unknown program is evidently given to run: after `--`, after `run` or `exec`, or as its operands."""
    if "--" in command.args:
        yield _as_a_command(command.args[command.args.index("--") + 1 :])
        return
    yield from (["sh", "-c", text] for text in _texts_after(_TAKING_A_LINE, command.args))
    for words in _from_the_first_operand(command.args):
        if words[0] in _BEFORE_A_COMMAND:
            yield from map(_as_a_command, _from_the_first_operand(words[1:]))
        elif not is_a_guess(command) and len(words) > 1 and _may_be_a_command(words):
            yield words
    if not is_a_guess(command):
        yield from _behind_a_target(command)


def _behind_a_target(command: Command) -> Iterator[Sequence[str]]:
    """As in `nomad alloc exec 5e1f rm -r /data` and `with-lock nightly rm -r /data`."""
    leading = (command.program, *command.args[:_MAX_OWN_WORDS])
    runs = not _RUNNING.isdisjoint(leading)
    if runs and " " in command.words[-1] and _is_no_message(command):
        yield ["sh", "-c", command.words[-1]]
    for at, word in enumerate(leading[2:], 1):
        is_evident = word in _ONLY_PROGRAMS or (word == "rm" and _is_no_subcommand(command.args[at:]))
        if is_evident and (runs or LOOKING.isdisjoint(leading[: at + 1])) and command.args[at + 1 :]:
            yield command.args[at:]
            return


def _as_a_command(words: Sequence[str]) -> Sequence[str]:
    return ["sh", "-c", *words] if len(words) == 1 and " " in words[0] else words


def _may_be_a_command(words: Sequence[str]) -> bool:
    return re.fullmatch(_PROGRAM, words[0]) is not None and _is_no_subcommand(words)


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
    return words[0] == "rm" and "".join(words[1:2])[:1] == "-" and words[-1][:1] == "/"


def _sql_files(command: Command, files: Files) -> Iterator[Start]:
    text = sql.sql_of(command)
    named = [*re.findall(_NAMING_A_FILE, text), *sql.files_named(command)][:_MAX_FILES]
    sources = [*files.sources_in(text), *(files.source(command.place.machine, command.path(name)) for name in named)]
    for source in filter(None, dict.fromkeys(sources)):
        layer = readable(posixpath.basename(source.path or ""))
        if layer not in command.place.way and ":memory:" not in command.args:
            words = [command.program, "-"] if command.program != sql.ANY_CLIENT else [command.program, source.text]
            yield Start(layer, words, stdin=source.text, source=source)
