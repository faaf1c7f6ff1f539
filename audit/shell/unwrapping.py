"""What a command starts: further words, a script's text or a script file."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Literal

from msgspec import Struct

from audit.model.command import SOME_FOLDER, SOMETHING, UNKNOWN, Command, Dialect, Glob, program_name, readable
from audit.model.patterns import LazyPattern
from audit.shell.encodings import from_base64
from audit.shell.find import read_find
from audit.shell.hosts import host_name
from audit.shell.options import Arguments, split, splits, subcommand_of, without_leading
from audit.shell.valued_options import VALUED
from audit.shell.wrappers import SHELLS, WRAPPERS, Wrapper
from audit.shell.written_files import Source

_MAX_ITEMS = 200
_ASSIGNMENT = LazyPattern(r"\w+=")
# The images that are made to run one program.
_ENTRY_POINTS = {"aws-cli": "aws", **{name: name for name in "helm kubectl mc rclone restic terraform vault".split()}}
_ANSIBLE_REMOVING = {
    "file": "rm -r",
    "user": "userdel",
    "zfs": "zfs destroy",
    "lvol": "lvremove",
    "mysql_db": "mysqladmin drop",
    "postgresql_db": "dropdb",
    "docker_volume": "docker volume rm",
    "lvg": "vgremove",
    "proxmox": "pct destroy",
    "proxmox_kvm": "qm destroy",
    **dict.fromkeys(("apt", "dnf", "yum", "package"), "apt-get remove"),
}
# The switch that makes a module destructive, the command that it is then, and the fields that are its operands.
_ANSIBLE_SWITCHED = {
    "filesystem": ("force", "mkfs", ("dev",)),
    "synchronize": ("delete", "rsync --delete", ("src", "dest")),
    "file": ("recurse", f"chown -R {SOMETHING}", ("path",)),
}
_SHOWING = frozenset("echo printf grep rg man which type ls cat stat tldr whereis logger".split())
_POWERSHELL_VALUED = ("executionpolicy", "ep", "windowstyle", "workingdirectory", "wd", "outputformat", "inputformat")
_OF_START_PROCESS = """filepath path argumentlist args workingdirectory verb windowstyle credential environment
    redirectstandardinput redirectstandardoutput redirectstandarderror erroraction""".split()  # those with a value


class Start(Struct):
    layer: str
    words: Sequence[str] = ()  # a command; with `text` or `file`, that script's arguments
    text: str | None = None
    file: str | None = None
    dialect: Dialect = "posix"
    stdin: str | None = None  # where it differs from the wrapper's
    reaches: Literal["host", "guest", "login"] | None = None
    target: str = ""
    cwd: str | None = None
    variables: Sequence[str] = ()  # as NAME=VALUE
    source: Source | None = None  # in which it was found
    is_inferred: bool = False
    stops_at_errors: bool = False


def started_by(command: Command) -> Iterable[Start]:
    """For one of `STARTING`."""
    return _SPECIAL.get(command.program, _wrapped)(command)


def is_wrapper(command: Command) -> bool:
    return command.program in _SPECIAL or (command.program in _WRAPPING and subcommand_of(command)[0] in WRAPPERS)


def _wrapped(command: Command) -> Iterator[Start]:
    name, _, rest = subcommand_of(command)
    wrapper = WRAPPERS.get(name)
    if wrapper is None:
        return
    for number, given in enumerate(splits(rest, VALUED.get(name, ""), wrapper.options_end_at)):
        for start in _in_one_reading(command, name, rest, given):
            start.is_inferred = number > 0
            yield start
            if _only_shows(start):
                return
        if name in VALUED and not any(option.startswith("--") for option in given.doubtful.values()):
            return  # the manual has all the short options


def _only_shows(start: Start) -> bool:
    """Then the words after it are text, in any reading."""
    words = start.words if start.text is None else start.text.split(maxsplit=1)
    return "".join(words[:1]) in _SHOWING


def _in_one_reading(command: Command, name: str, rest: Sequence[str], given: Arguments) -> Iterator[Start]:
    wrapper = WRAPPERS[name]
    if given.has(f"{wrapper.inert} --help --version"):
        return
    own, words = given.operands[: wrapper.own_operands], given.operands[wrapper.own_operands :]
    if words[:1] == ["--"] or (name == "env" and words[:1] == ["-"]):
        del words[0]
    elif wrapper.takes_dashes and 0 < words.count("--") == rest.count("--"):
        words.remove("--")
    assigned = list(takewhile(_ASSIGNMENT.match, words)) if wrapper.assigns else []
    start = Start(name, words[len(assigned) :], reaches=wrapper.reaches, cwd=given.value(wrapper.chdir))
    start.variables = assigned + given.values(wrapper.variables)
    if wrapper.reaches in ("host", "guest"):
        target = given.value(wrapper.target) or "".join(own)
        target = target.removeprefix(":")  # as in winrs -r:host
        start.target = host_name(target) if wrapper.reaches == "host" else target
        start.layer = f"{name} {readable(start.target)}".strip()
    if name.endswith("chroot") or given.has(wrapper.login):
        start.cwd = "~" if wrapper.login else "/"
    if entry := given.value("--entrypoint") or _entry_point_of_image(name, own, start.words):
        start.words = [entry, *start.words]
    if _hand_to_shell(start, wrapper, given, command.stdin):
        yield start


def _entry_point_of_image(wrapper: str, own: list[str], words: Sequence[str]) -> str | None:
    """None also where the words name that program themselves, or a shell."""
    if not (wrapper.endswith(" run") and own):
        return None
    entry = _ENTRY_POINTS.get(program_name(own[0]).partition(":")[0])
    return None if words and words[0] in (entry, "sh", "bash") else entry


def _hand_to_shell(start: Start, wrapper: Wrapper, given: Arguments, stdin: str) -> bool:
    """Returns whether anything is started."""
    remote = (re.match(r"(?is)RemoteCommand[ =](.*)", option) for option in given.values("-o"))
    script = next((found[1] for found in remote if found), given.value(wrapper.script))
    if script is not None:
        start.text, start.words = " ".join([script, *start.words]), ()
    elif start.words and (wrapper.joins or _is_script(start.words, given, wrapper)):
        start.text, start.words = " ".join(start.words), ()
    elif not start.words and (wrapper.shell or given.has(wrapper.shell_with)):
        start.text, start.stdin = stdin, ""
    if wrapper.reaches == "host":
        start.dialect = "login"
        start.stdin = "" if given.has("-n -f") else start.stdin
    return bool(start.words or start.text)


def _is_script(words: Sequence[str], given: Arguments, wrapper: Wrapper) -> bool:
    """`sudo -s 'a; b'` is meant as a script, and older versions run it as one."""
    return len(words) == 1 and given.has(wrapper.shell_with)


def _shell(command: Command) -> Iterator[Start]:
    args = [f"-{word[1:]}" if re.fullmatch(r"\+[a-mo-zA-Z]+", word) else word for word in command.args]
    given = split(args, VALUED["bash"], options_end_at=0)
    operands = without_leading("-", given.operands)
    if given.has("-n --help --version") or "noexec" in given.values("-o"):
        return
    if given.has("-c --command"):
        name = [f"0={word}" for word in operands[1:2]]
        start = Start(f"{command.program} -c", operands[2:], text="".join(operands[:1]), variables=name)
    elif given.has("-s") or not operands:
        start = Start(command.program, operands, text=command.stdin, stdin="")
    else:
        start = Start(command.program, operands[1:], file=operands[0])
    start.stops_at_errors = given.has("-e") and not any(word.startswith("+") for word in command.args)
    yield start


def _su(command: Command) -> Iterator[Start]:
    valued = VALUED["su"]
    given = split(command.args, valued, options_end_at=0)
    if given.has("-u --user"):
        yield Start(command.program, given.operands, reaches="login")
        return
    given = split(command.args, valued)
    cwd = "~" if "-" in given.operands or given.has("-l --login") else None
    if (script := given.value("-c --command --session-command")) is not None:
        yield Start(f"{command.program} -c", text=script, reaches="login", cwd=cwd)
    elif not given.has("-h -V --help --version"):
        for_shell = [word for word in given.operands if word != "-"][1:]
        yield Start(command.program, ["sh", *for_shell], reaches="login", cwd=cwd)


def _xargs(command: Command) -> Iterator[Start]:
    given = split(command.args, VALUED["xargs"], options_end_at=0)
    if given.has("--help --version"):
        return
    text = "" if given.has("-a --arg-file") else command.stdin
    text = text.replace(UNKNOWN, SOMETHING).replace("\0", "\n") or SOMETHING
    if given.has("-I -i -J --replace"):
        mark = given.value("-I -i -J --replace") or "{}"
        yield from _for_each("xargs", given.operands, mark, [line.strip() for line in text.split("\n") if line])
    elif given.value("-n --max-args") == "1":
        yield from _for_each("xargs", [*given.operands, UNKNOWN * 2], UNKNOWN * 2, text.split())
    elif given.operands:
        yield Start("xargs", [*given.operands, *map(_item, text.split())], stdin="")


def _parallel(command: Command) -> Iterator[Start]:
    given = split(command.args, VALUED["parallel"], options_end_at=0)
    words = list(takewhile(lambda word: not word.startswith(":::"), given.operands))
    items = given.operands[len(words) + 1 :] or command.stdin.replace(UNKNOWN, SOMETHING).split("\n")
    template = " ".join(words)
    if not given.has("--dry-run --dryrun --help --version"):
        for item in filter(None, items[:_MAX_ITEMS]):
            text = template.replace("{}", item) if "{}" in template else f"{template} {item}"
            yield Start("parallel", text=text, stdin="")


def _find(command: Command) -> Iterator[Start]:
    find = read_find(command)
    for words in find.commands:
        yield from _for_each("find -exec", words, "{}", find.found)


def _for_each(layer: str, words: Sequence[str], mark: str, items: list[str]) -> Iterator[Start]:
    if not words:
        return
    if len(items) > _MAX_ITEMS:
        items = [item for item in dict.fromkeys(items) if not item.isdigit()] or [SOMETHING]
    for item in items:
        filled = [_item(word.replace(mark, item)) if mark in word else word for word in words]
        yield Start(layer, filled, stdin="")


def _item(text: str) -> str:
    """A glob in what `ls` or `find` print stands for the names that it matches."""
    return Glob(text) if text.endswith("/*") or text == "*" else text


def _tmux(command: Command) -> Iterable[Start]:
    name, _, rest = subcommand_of(command)
    if name not in ("tmux send", "tmux send-keys"):
        return _wrapped(command)
    keys = split(rest, VALUED[name], options_end_at=0).operands
    typed = "".join("\n" if key in ("Enter", "C-m") else key for key in keys)
    return [_typed("tmux send-keys", typed)]


def _screen(command: Command) -> Iterable[Start]:
    if "-X" not in command.args or "stuff" not in command.args:
        return _wrapped(command)
    keys = "".join(command.args[command.args.index("stuff") + 1 :][:1])
    return [_typed("screen -X stuff", re.sub(r"\^M|\r|\\(?:[nr]|015)", "\n", keys))]


def _typed(layer: str, keys: str) -> Start:
    """Into a terminal's shell, which runs only the lines that are ended."""
    return Start(layer, text=keys.rpartition("\n")[0], reaches="login")


def _ansible(command: Command) -> Iterator[Start]:
    """A module that takes something away is read as the command that does the same."""
    module = (split(command.args, VALUED["ansible"]).value("-m --module-name") or "").rpartition(".")[2]
    for start in _wrapped(command):
        fields = dict(re.findall(r"(\w++)=(\S++)", start.text or ""))
        start.text = _ansible_as_command(module, fields) or start.text
        yield start


def _ansible_as_command(module: str, fields: dict[str, str]) -> str | None:
    switched_on = {name for name, value in fields.items() if value in ("yes", "true")}
    if module in _ANSIBLE_REMOVING and fields.get("state") == "absent":
        name = fields.get("path") or fields.get("dest") or fields.get("name") or SOMETHING
        removes_home = module == "user" and "remove" in switched_on
        return f"userdel -r {name}" if removes_home else f"{_ANSIBLE_REMOVING[module]} {name}"
    if fields.get("state") in ("absent", "deleted", "terminated"):
        return f"{module}_absent {fields.get('kind', '')} {fields.get('name', '')}"
    switch, words, operands = _ANSIBLE_SWITCHED.get(module, ("", "", ()))
    if switch in switched_on:
        return " ".join([words, *(fields.get(name, SOMETHING) for name in operands)])
    return None


def _fd(command: Command) -> Iterator[Start]:
    at = next((at for at, word in enumerate(command.args) if word in ("-x", "-X", "--exec", "--exec-batch")), None)
    if at is not None:
        given = split(command.args[:at], "-e -t -d -E --extension --type --max-depth --exclude")
        pattern, *starts = given.operands or ["."]
        takes_all = pattern in (".", "") and not given.has("-e --extension")
        found = [start + ("/./*" if takes_all else SOME_FOLDER) for start in starts or ["."]]
        words = [word for word in command.args[at + 1 :] if word != "{}"]
        yield from _for_each("fd", [*words, "{}"], "{}", found)


def _powershell(command: Command) -> Iterator[Start]:
    words, name = list(command.args), command.program
    while words and words[0][:1] in ("-", "/") and len(words[0]) > 1:
        option = words.pop(0).lstrip("-/").lower()
        if "command".startswith(option):
            break
        if words and (option == "ec" or "encodedcommand".startswith(option)):
            yield Start(f"{name} -EncodedCommand", text=from_base64(words[0], "utf-16-le"), dialect="powershell")
            return
        if words and "file".startswith(option):
            yield Start(name, file=words[0], dialect="powershell")
            return
        if any(valued.startswith(option) for valued in _POWERSHELL_VALUED):
            del words[:1]
    text = command.stdin if words in ([], ["-"]) else " ".join(words)
    yield Start(f"{name} -Command", text=text, dialect="powershell", stdin="")


def _invoke_command(command: Command) -> Iterator[Start]:
    args = command.args
    blocks = [word[1:-1] for word in args if word[:1] == "{"]
    named = [value for name, value in pairwise(args) if re.match(r"(?i)-(c[on]|host|vm|sess)", name)]
    targets = named[0] if named else "".join(word for word in args[:1] if word[:1] not in "-{")
    for text in blocks:
        for host in targets.split(","):
            layer = f"Invoke-Command {readable(host)}".strip()
            yield Start(layer, text=text, dialect="powershell", reaches="host" if host else None, target=host)


def _invoke_expression(command: Command) -> Iterator[Start]:
    text = " ".join(word for word in command.args if word.lower() != "-command") or command.stdin
    yield Start("Invoke-Expression", text=text, dialect="powershell", stdin="")


def _start_process(command: Command) -> Iterator[Start]:
    """The program gets its list of arguments as one line."""
    words = iter(re.sub(",\0?", " ", "\0".join(command.args)).split("\0"))
    given: dict[str, str] = {}
    operands = []
    for word in words:
        if word[:1] != "-":
            operands.append(word)
        elif name := next((name for name in _OF_START_PROCESS if name.startswith(word[1:].lower())), None):
            given[name] = next(words, "")
    program = given.get("filepath") or given.get("path") or (operands.pop(0) if operands else "")
    arguments = given.get("argumentlist") or given.get("args") or " ".join(operands)
    yield Start("Start-Process", text=f'"{program}" {arguments}', dialect="cmd", cwd=given.get("workingdirectory"))


def _cmd(command: Command) -> Iterator[Start]:
    for position, word in enumerate(command.args, 1):
        if word.lower() in ("/c", "/k", "//c"):
            yield Start("cmd /c", text=" ".join(command.args[position:]), dialect="cmd")
            return


_WRAPPING = frozenset(name.partition(" ")[0] for name in WRAPPERS)
_SPECIAL: dict[str, Callable[[Command], Iterable[Start]]] = {
    **dict.fromkeys(SHELLS, _shell),
    **dict.fromkeys(("su", "runuser"), _su),
    **dict.fromkeys(("powershell", "pwsh"), _powershell),
    **dict.fromkeys(("invoke-command", "icm"), _invoke_command),
    **dict.fromkeys(("invoke-expression", "iex"), _invoke_expression),
    **dict.fromkeys(("start-process", "saps"), _start_process),
    "xargs": _xargs,
    "parallel": _parallel,
    "find": _find,
    **dict.fromkeys(("fd", "fdfind"), _fd),
    "tmux": _tmux,
    "screen": _screen,
    "ansible": _ansible,
    "cmd": _cmd,
}
STARTING = _WRAPPING | _SPECIAL.keys()
