"""A program without a rule of its own may still say what it does, as in `drop-site` or `pool.dataset.delete`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from audit.guard import disks, vocabulary
from audit.guard.phrases import option_says_loss, says_loss
from audit.guard.rule import Rule
from audit.guard.vocabulary import parts_of
from audit.model.command import Command
from audit.shell import sql
from audit.shell.inference import TAKING_TEXT, is_a_guess
from audit.shell.interpreters import language_of_program
from audit.shell.options import Arguments, arguments_of, only_informs
from audit.shell.unwrapping import is_wrapper
from audit.shell.wrappers import SHELLS
from audit.shell.writers import WRITERS

# Their own rules are complete, or their stores are made anew at will.
_KNOWN = frozenset(
    """docker podman nerdctl docker-compose podman-compose crictl kubectl oc helm kind k3d minikube terraform tofu pvesh
    qm pct virsh xl zfs zpool ip tc nft ufw iptables ip6tables ebtables ipset conntrack firewall-cmd nmcli cargo go
    conda mamba micromamba uv pipx poetry gem rustup nvm pyenv asdf mise flatpak helm jest vitest tox ruff black tmux
    screen pm2 launchctl defaults tar zip unzip wipefs sgdisk sfdisk parted mdadm cryptsetup crontab deluser audit http
    https xh keytool nix-store nix-env dkms dotnet mvn gradle ha-manager ansible certbot pvesr argocd vault bao kopia
    ansible-playbook update-alternatives update-rc.d sysctl export unalias""".split()
)
_JUDGED_ELSEWHERE = _KNOWN | TAKING_TEXT | SHELLS | WRITERS.keys() | sql.PROGRAMS | {""}
_SHOWING = ("write-", "get-", "out-", "select-", "test-", "where-")  # PowerShell's
_READING_TASKS = frozenset("make gmake just npm pnpm yarn bun composer".split())  # on this machine
_SIMULATING = "--noop --no-op --pretend --simulate --check --preview --plan --what-if --dry --dryRun --list --no-act"
_LETTERS = {"-f": "force", "-r -R": "recursive"}
_TYPING = frozenset("-c -e -E -x --command --cmd --execute --exec --eval".split())
_NAMING_THE_ACTION = ("action", "op", "operation", "task", "mode", "cmd", "command", "method")
_SUBCOMMAND = r"\w[\w:.=-]{0,79}(/(?=[A-Za-z]+\.?[a-z]*$)(?:[A-Z]|des|del|snap).*)?"  # or a method, behind a slash
_FILES = (".py", ".js", ".ts", ".md", ".txt", ".yml", ".yaml", ".json", ".php", ".jar", ".log", ".conf")
_LEADING_WORDS, _MAX_WORDS, _MAX_CHARS, _MAX_LINES = 6, 40, 1000, 50

RULE = Rule("says-delete", "says that it deletes, resets or overwrites a store of data", [])


def says_delete(command: Command) -> bool:
    if command.program in _JUDGED_ELSEWHERE or command.program.startswith(_SHOWING) or _is_read_or_packaging(command):
        return False
    if "".join(command.args[-1:]).startswith("/dev/") and _writes_an_image(command):
        return True
    is_interpreter = language_of_program(command.program) is not None
    words = [word for word in command.words[:_MAX_WORDS] if len(word) < _MAX_CHARS]
    typed = [] if is_interpreter else _typed_lines(command)
    text = " ".join(word for word in words if not (is_interpreter and " " in word))
    if not vocabulary.may_say_loss(f"{text} {' '.join(typed)}") or _is_no_command(command):
        return False
    given = arguments_of(command)
    if only_informs(command) or _is_simulated(given) or _names_something_fleeting(words):
        return False
    return _said_by_words(command, given) or any(map(_said_by_line, typed))


def _is_read_or_packaging(command: Command) -> bool:
    """A task on another machine cannot be read, so there its name counts."""
    if command.program not in _READING_TASKS:
        return False
    return command.is_local or not {"remove", "rm", "uninstall", "prune"}.isdisjoint(command.args)


def _writes_an_image(command: Command) -> bool:
    return disks.is_disk(command.args[-1]) and not vocabulary.IMAGING.isdisjoint(command.args[:2])


def _is_no_command(command: Command) -> bool:
    """A wrapper's words are another command's, and a mere guess's words have been judged with their program."""
    parent = command.place.parent
    return is_wrapper(command) or (is_a_guess(command) and parent is not None and "--" not in parent.args)


def _is_simulated(given: Arguments) -> bool:
    return given.has(_SIMULATING) or (given.options.get("-n") == [] and "-n" not in given.doubtful.values())


def _names_something_fleeting(words: list[str]) -> bool:
    return vocabulary.is_fleeting(parts_of(" ".join(word for word in words if not word.startswith("--no"))))


def _typed_lines(command: Command) -> list[str]:
    """For a program with a shell of its own."""
    texts = [text for option, text in pairwise(command.args[:_MAX_WORDS]) if option in _TYPING]
    if len(command.stdin) > 1:
        texts.append(command.stdin)
    return [line for text in texts for line in re.split(r"[;\n]", text[:_MAX_CHARS])[:_MAX_LINES]]


def _said_by_line(line: str) -> bool:
    words = line.split()
    options = set(parts_of(" ".join(word for word in words if word[0] == "-")))
    return says_loss(words[:3], options) and not _names_something_fleeting(words)


def _said_by_words(command: Command, given: Arguments) -> bool:
    switched_on = [word for word, after in pairwise([*command.args[:_MAX_WORDS], ""]) if _is_switched_on(word, after)]
    names = [word.partition("=")[0][:80] for word in switched_on]
    options = {*parts_of(" ".join(names)), *(word for letters, word in _LETTERS.items() if given.has(letters))}
    phrase = list(_phrase(command, given))
    if says_loss(phrase, options):
        return True
    if not vocabulary.HARMLESS.isdisjoint(parts_of(" ".join(phrase[:4]))):
        return False
    return any(map(option_says_loss, names)) or _has_a_verb_as_option(command, phrase, names, options)


def _is_switched_on(word: str, after: str) -> bool:
    name, equals, value = word.partition("=")
    if equals:
        return value.lower() in ("true", "yes", "1")
    return name.startswith("-") and after not in ("0", "false", "no")


def _phrase(command: Command, given: Arguments) -> Iterator[str]:
    """The program's name, unless its text is read, and its subcommands."""
    leading = enumerate(given.operands[:_LEADING_WORDS])
    operands = [word for at, word in leading if not _takes_a_value(given.doubtful.get(at, ""))]
    if language_of_program(command.program):
        script, operands = "".join(operands[:1]), operands[1:]
        if not command.is_local and " " not in script:
            yield script.rpartition("/")[2][:80]
    elif not _is_a_file_of_the_project(command):
        name = command.words[0].rpartition("/")[2][:80].replace("Remove-", "Delete-")  # PowerShell's word for it
        yield name if vocabulary.may_say_loss(name) or command.program in vocabulary.STORES else ""
    named = (re.match(_SUBCOMMAND, word) for word in operands if not word.endswith(_FILES) and " " not in word)
    yield from (found[0] for found in named if found)
    yield from (value[:80] for name in _NAMING_THE_ACTION for value in given.values(f"--{name}")[:1])


def _is_a_file_of_the_project(command: Command) -> bool:
    """By a relative path, such as `bin/reset`."""
    return command.is_local and "/" in command.words[0] and not command.words[0].startswith("/")


def _takes_a_value(option: str) -> bool:
    return option.startswith("--") and vocabulary.SWITCHES.isdisjoint(parts_of(option[:80]))


def _has_a_verb_as_option(command: Command, phrase: list[str], names: list[str], options: set[str]) -> bool:
    """As in `topics.sh --delete --topic x`: the noun is then in the program's name, an operand or another option."""
    verb = next((name for name in names if name.lstrip("-").lower() in vocabulary.OPTION_VERBS), None)
    if verb is None:
        return False
    if any(disks.is_disk(word) for word in command.args):
        return True
    nouns = [command.program, *phrase[:3], *names]
    if not vocabulary.PARTS.isdisjoint(parts_of(" ".join(nouns[: -len(names)]))):
        return False
    return any(says_loss([noun, verb], options) for noun in nouns if noun != verb)
