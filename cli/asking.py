"""Asking before something is changed."""

import sys

from storage.errors import Failure


def confirm(question: str) -> bool:
    """Only a yes is one. Where nobody can answer, the answer is no."""
    sys.stdout.flush()
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.buffer.readline() if sys.stdin else b""
    if not (answer.endswith(b"\n") and sys.stdin.isatty()):
        print(file=sys.stderr)
    return answer.strip().lower() in (b"y", b"yes")


def require_consent_to_erase(question: str, yes: bool) -> None:
    if not yes and not confirm(question):
        raise Failure("nothing was erased; answer y, or run this with --yes")
