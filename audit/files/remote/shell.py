"""A shell on another machine, which has read `helpers.sh` and answers requests with records."""

import os
import selectors
import shlex
import subprocess
import time
import weakref
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from audit.config.files import MAX_MB, MEGABYTE
from audit.files.remote.connection import TooSlow, Unreachable, last_line

_MAX_ANSWER_BYTES = 2 * MAX_MB * MEGABYTE
_CHUNK_BYTES = 1 << 18


def request(helper: str, words: Iterable[object] = ()) -> str:
    """All but the helper's name is quoted. In braces, a request that arrives in part does not run at all."""
    return f"{{ {helper} {shlex.join(map(str, words))}; }}\n"


class Shell:
    def __init__(self, ssh: "subprocess.Popen[bytes]") -> None:
        assert ssh.stdin and ssh.stdout and ssh.stderr  # noqa: PT018
        self._stdin, self._stdout, self._stderr = (each.fileno() for each in (ssh.stdin, ssh.stdout, ssh.stderr))
        os.set_blocking(self._stdin, False)
        self._mark = f"<{os.urandom(12).hex()}>".encode()  # begins each record; no file can know it
        self._preamble = b"mark='%s'\n%s" % (self._mark, _helpers())
        self.close = weakref.finalize(self, _end, ssh)

    def exchange(self, requests: str, latest: Callable[[], float]) -> list[bytes]:
        """One round trip. Each record begins with the letter of its kind. A failure closes the shell."""
        unsent, self._preamble = self._preamble + os.fsencode(requests + request("finish")), b""
        try:
            answer = self._converse(memoryview(unsent), latest)
        except BaseException:
            self.close()
            raise
        return answer.split(self._mark)[1:-1]  # a login script may have printed something first

    def _converse(self, unsent: memoryview, latest: Callable[[], float]) -> bytes:
        heard = {self._stdout: bytearray(), self._stderr: bytearray()}
        with selectors.DefaultSelector() as streams:
            streams.register(self._stdin, selectors.EVENT_WRITE)
            for stream in heard:
                streams.register(stream, selectors.EVENT_READ)
            while not heard[self._stdout].endswith(self._mark + b"Z\0"):
                if heard.keys().isdisjoint(streams.get_map()):
                    raise Unreachable(last_line(bytes(heard[self._stderr])))
                left = latest() - time.monotonic()
                ready = [key.fd for key, _ in streams.select(left)]
                if sum(map(len, heard.values())) > _MAX_ANSWER_BYTES:
                    raise Unreachable(f"its answer is larger than {_MAX_ANSWER_BYTES // MEGABYTE} MB")
                if left <= 0 or not ready:
                    raise TooSlow
                for stream in ready:
                    if stream == self._stdin:
                        unsent = unsent[self._send(unsent) :]
                        is_done = not unsent
                    else:
                        heard[stream] += (chunk := os.read(stream, _CHUNK_BYTES))
                        is_done = not chunk
                    if is_done:
                        streams.unregister(stream)
        return bytes(heard[self._stdout])

    def _send(self, data: memoryview) -> int:
        try:
            return os.write(self._stdin, data[:_CHUNK_BYTES])
        except BrokenPipeError:
            return len(data)


def _end(ssh: "subprocess.Popen[bytes]") -> None:
    """The shell there sees the end of its input."""
    with ssh:
        ssh.kill()


@cache
def _helpers() -> bytes:
    return Path(__file__).with_name("helpers.sh").read_bytes()
