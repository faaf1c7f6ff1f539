"""Base64 and UTF-16, in which scripts are sent to spare their quoting. Unknown parts survive the round trip."""

import base64

from audit.model.command import UNKNOWN, Command
from audit.shell.options import arguments_of


def from_base64(text: str, encoding: str = "utf-8") -> str:
    try:
        return base64.b64decode(text.strip().removesuffix(UNKNOWN)).decode(encoding) or UNKNOWN
    except ValueError:
        return UNKNOWN


def output_of_base64(command: Command) -> str:
    if arguments_of(command).has("-d -D --decode"):
        return from_base64(command.stdin)
    try:
        encoded = base64.b64encode(command.stdin.encode(errors="surrogateescape")).decode()
    except ValueError:
        return UNKNOWN
    is_exact = bool(encoded) and command.stdin.isascii()
    return encoded if is_exact else encoded + UNKNOWN


def output_of_iconv(command: Command) -> str:
    wanted = arguments_of(command).value("-t --to-code") or ""
    if wanted.lower().replace("-", "") not in ("utf16le", "ucs2le"):
        return UNKNOWN
    return command.stdin.encode("utf-16-le", "replace").decode(errors="surrogateescape") or UNKNOWN
