"""Running another program, which may hang, flood its output or leave children behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

MAX_BYTES = 4 << 20
_POLL_SECONDS = 0.05


class Finished(NamedTuple):
    code: int | None  # None: it was stopped at its time limit
    stdout: bytes
    stderr: bytes

    @property
    def out(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def err(self) -> str:
        return self.stderr.decode(errors="replace")


class Program:
    """Starts at once, or raises `OSError`; the caller may do other work before it asks for the outcome."""

    def __init__(
        self,
        argv: Sequence[str],
        seconds: float,
        *,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        max_bytes: int = MAX_BYTES,
        allow_seconds: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Of each stream, `max_bytes` are kept. `allow_seconds` keeps a hook's launcher waiting."""
        self._seconds, self._max_bytes, self._allow_seconds = seconds, max_bytes, allow_seconds
        self._unsent = memoryview(stdin)
        allow_seconds(seconds + 2)
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True
        )
        assert self._process.stdin
        self._stdin = self._process.stdin
        os.set_blocking(self._stdin.fileno(), False)
        self._send()

    def outcome(self) -> Finished:
        self._allow_seconds(self._seconds + 2)
        out, err = bytearray(), bytearray()
        deadline = time.monotonic() + self._seconds
        with self._process as process:
            try:
                self._exchange(out, err, deadline)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(deadline - time.monotonic())
            finally:
                if (code := process.poll()) is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return Finished(code, bytes(out), bytes(err))

    def _exchange(self, out: bytearray, err: bytearray, deadline: float) -> None:
        assert self._process.stdout and self._process.stderr  # noqa: PT018
        with selectors.DefaultSelector() as selector:
            selector.register(self._process.stdout, selectors.EVENT_READ, out)
            selector.register(self._process.stderr, selectors.EVENT_READ, err)
            while selector.get_map() and time.monotonic() < deadline:
                has_ended = self._process.poll() is not None
                ready = selector.select(0.001 if self._unsent else _POLL_SECONDS)
                if has_ended and not ready:  # a daemon that it started holds the pipes
                    return
                self._send()
                for key, _ in ready:
                    if chunk := os.read(key.fd, 1 << 16):
                        key.data.extend(chunk[: self._max_bytes - len(key.data)])
                    else:
                        selector.unregister(key.fileobj)

    def _send(self) -> None:
        try:
            if self._unsent:
                self._unsent = self._unsent[self._stdin.write(self._unsent) or 0 :]
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._stdin.close()


def excerpt(outcome: Finished, limit: int = 3000) -> str:
    text = "\n".join(filter(None, (outcome.out.strip(), outcome.err.strip())))
    return text if len(text) <= limit else f"{text[:limit]}\n… (cut)"
