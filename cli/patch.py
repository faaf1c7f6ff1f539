"""Printing all that some calls changed."""

import os
import sys

from cli import opening
from cli.files import diff_line
from cli.output import say
from cli.text import abridged, printable


def print_patch(call: str | None, session: str | None, path: str | None) -> None:
    """Into a pipe go the exact bytes, so that `git apply` takes them."""
    from audit.app import undo  # with the shell reader and the redactor

    wanted = undo.Wanted(os.getcwd(), call and printable(call), session and printable(session))
    wanted = wanted._replace(paths=undo.real_paths([path] if path else ()))
    with opening.reading() as reader:
        lines, secret = undo.patch(reader, wanted)
        if (first := next(lines, None)) is None:
            say("No change to a file is recorded for it.")
            return
        for line in (first, *lines):
            if sys.stdout.isatty():
                print(diff_line(line))
            else:
                sys.stdout.buffer.write(os.fsencode(line) + b"\n")
    if secret:
        sys.stdout.flush()
        say(f"This patch is not redacted, and may hold secrets from {abridged(secret, 3)}.")
