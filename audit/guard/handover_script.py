"""The text of a hand-over script."""

import re
import shlex
from collections.abc import Callable, Sequence

from audit.model.command import Command, LimitReached
from audit.shell.parser import parse
from audit.shell.syntax import Function, Unparsed
from audit.shell.written_files import is_for_a_shell
from audit.system.text_files import read_text
from storage.errors import Failure

Report = Callable[[str], Sequence[str]]  # gives the command line of this subcommand of `audit handover`

BY_AUDIT = "AUDIT_HANDOVER_COPY"  # set by `audit handover run`, which journals the run itself
DECLINED = 3  # the exit code of `audit handover starting` that stops the script

_PREVIEW_OPTIONS = ("--preview", "--zeigen")
_TEMPLATE = """{name}: prepared by an assistant, for you to check and run.
With --preview it only shows this text.

Why: {why}

Rollback: {rollback}

What will be run, up to the first command that fails:"""
_STOP_AT_A_FAILURE = """set -euo pipefail
trap 'echo "Stopped in line $LINENO, after: $BASH_COMMAND" >&2' ERR"""
_PREVIEW = """
# hook-audit: the rest is the same in every hand-over script.
case " $* " in
  "  ") ;;
  *" --preview "* | *" --zeigen "*)
    echo '======== PREVIEW: nothing was run ========'
    sed -e 1d -e '/^# hook-audit: the rest is the same/,$d' "$0"
    echo '======== PREVIEW: nothing was run ========'
    exit 3 ;;
  *)
    echo 'Nothing was run: the only option is --preview.' >&2
    exit 2 ;;
esac
"""
_RUN = """[ -n "${{BASH_VERSION:-}}" ] || exec bash "$0" "$@"
ended() {{
  [ -n "${{{by_audit}:-}}" ] || {ended} "$1" || echo 'This run could not be journaled.' >&2
}}
[ -n "${{{by_audit}:-}}" ] || {{ {starting}; [ $? != {declined} ]; }} || exit 1
trap 'ended $?' EXIT
trap 'exit 130' HUP INT TERM
commands
"""


def script_text(commands: str, report: Report, template: str, **fields: str) -> str:
    commands = commands.removeprefix("\ufeff").replace("\r\n", "\n").strip("\n")
    if not is_for_a_shell(commands):
        raise Failure("these are no shell commands; start the other interpreter from a shell command")
    wording = re.sub(r"\{(\w+)\}", lambda name: fields.get(name[1], name[0]), template or _TEMPLATE)
    header = "".join(f"# {line}".rstrip() + "\n" for line in wording.replace("\0", "").splitlines())
    head = f"#!/usr/bin/env bash\n{header}commands() (\n{_STOP_AT_A_FAILURE}\n\n{commands}\n\n)\n"
    nodes = parse(commands)
    if not nodes:
        raise Failure("there are no commands on stdin; pass them in a heredoc or through a pipe")
    if isinstance(nodes[-1], Unparsed) or not _only_defines(head):
        problem = nodes[-1].problem if isinstance(nodes[-1], Unparsed) else "a heredoc is not closed"
        raise Failure(f"the commands have a syntax error ({problem}); correct it and try again")
    return head + _plumbing(report)


def without_plumbing(text: str, report: Report) -> str:
    """All of it, unless the plumbing is ours to the letter."""
    head = text.removesuffix(_plumbing(report))
    return head if _only_defines(head) else text


def _plumbing(report: Report) -> str:
    starting, ended = shlex.join(report("starting")), shlex.join(report("ended"))
    return _PREVIEW + _RUN.format(by_audit=BY_AUDIT, starting=starting, ended=ended, declined=DECLINED)


def is_ours(text: str) -> bool:
    """Whether a preview is certain to end before any of the commands."""
    head, preview, _ = text.partition(_PREVIEW)
    return bool(preview) and _only_defines(head)


def wants_preview(command: Command) -> bool:
    return any(option in command.args for option in _PREVIEW_OPTIONS)


def knows_preview(path: str, command: Command) -> bool:
    """A script that has never heard of the option would simply run."""
    text = read_text(path) or ""
    return any(option in text for option in _PREVIEW_OPTIONS if option in command.args)


def _only_defines(text: str) -> bool:
    try:
        return [isinstance(node, Function) and node.name for node in parse(text)] == ["commands"]
    except LimitReached:
        return False
