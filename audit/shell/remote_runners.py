"""Programs that take a command for another machine in a form of their own."""

import re
from collections.abc import Callable, Iterable, Iterator

from audit.model.command import SOMETHING, Command, readable
from audit.shell.options import arguments_of, split
from audit.shell.unwrapping import Start

_SALT_FUNCTIONS = {"cmd.run": "", "cmd.shell": "", "cmd.run_all": "", "file.remove": "rm -r "}


def _there(command: Command, target: str, texts: Iterable[str]) -> Iterator[Start]:
    layer = f"{command.program} {readable(target)}"
    return (Start(layer, text=text, stdin="", reaches="host", target=target) for text in texts)


def _salt(command: Command) -> Iterator[Start]:
    words = [SOMETHING, *command.args]
    for target, function, text in zip(words, words[1:], words[2:], strict=False):
        if function in _SALT_FUNCTIONS:
            host = "localhost" if command.program == "salt-call" else target
            yield from _there(command, host, [_SALT_FUNCTIONS[function] + text])


def _aws(command: Command) -> Iterator[Start]:
    if "send-command" in command.args:
        listed = re.search(
            r"""commands["']?\s*[=:]\s*(.*)""", " ".join(split(command.args, "--parameters").values("--parameters"))
        )
        quoted = [text for _, text in re.findall(r"""(["'])(.*?)\1""", listed[1][:10_000])] if listed else []
        yield from _there(command, SOMETHING, quoted or ([listed[1]] if listed else []))
    elif "execute-command" in command.args:
        yield from _by_option("--command")(command)


def _by_option(options: str) -> Callable[[Command], Iterator[Start]]:
    return lambda command: _there(command, SOMETHING, split(command.args, options).values(options))


def _file_client(command: Command) -> Iterator[Start]:
    """Its `rm` is the shell's, and its `mirror` is as good as `rsync`."""
    script = "\n".join([*split(command.args, "-e -c").values("-e -c"), command.stdin])
    host = "".join(arguments_of(command).operands[-1:])
    for line in re.split(r"[;\n]", script):
        verb, *words = line.split() or [""]
        if verb in ("rm", "mrm"):
            yield from _there(command, host if " " not in host else SOMETHING, [f"rm {' '.join(words)}"])
        elif verb == "mirror" and {"-R", "--reverse"} & set(words) and {"-e", "--delete"} & set(words):
            source, destination, *_ = *split(words).operands, ".", "."
            yield Start(command.program, ["rsync", "--delete", f"{source}/", f"{SOMETHING}:{destination}"])


RUNNERS: dict[str, Callable[[Command], Iterable[Start]]] = {
    **dict.fromkeys(("salt", "salt-ssh", "salt-call"), _salt),
    **dict.fromkeys(("fly", "flyctl"), _by_option("-C --command")),
    **dict.fromkeys(("lftp", "sftp"), _file_client),
    "aws": _aws,
    "az": _by_option("--scripts"),
}
