"""One ssh connection to a host, which all hooks share for as long as the worker lives."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path

from audit.files.remote.hops import words_to_a_shell
from audit.system.home import Home
from storage.digest import sha256_of
from storage.disk import file_lock, is_locked, open_private
from storage.errors import Failure
from storage.route import Route

_POLL_SECONDS = 0.002
_SETTINGS = """BatchMode=yes ControlMaster=yes ControlPersist=no ClearAllForwardings=yes Tunnel=no
    PermitLocalCommand=no RemoteCommand=none UpdateHostKeys=no AddKeysToAgent=no
    ConnectTimeout=10 ServerAliveInterval=5 ServerAliveCountMax=3""".split()
_NOTHING_FORWARDED = ("-T", "-a", "-x")

_held_lifelines: dict[Home, FileIO] = {}  # without a worker, a connection lasts as long as this process


class Unreachable(Failure):
    """Its text says why. It is no `OSError`, which would pass for news about one file."""


class TooSlow(Unreachable):
    def __init__(self) -> None:
        super().__init__("it did not answer in time")


class Connection:
    """The master runs `cat` on the worker's lifeline, and so ends with it. Its log is locked until then."""

    def __init__(self, home: Home, route: Route, env: Mapping[str, str]) -> None:
        self._home, self._route, self._host = home, route, route[0]
        path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env)))  # never a program that the project brings
        self._ssh = shutil.which("ssh", path=path)
        self._env = {**env, "PATH": path, "SSH_ASKPASS_REQUIRE": "never", "DISPLAY": ""}
        self._socket = home.connections / key_of(route[:1])
        self._log = self._socket.with_suffix(".log")

    def is_open(self) -> bool:
        return self._socket.exists() and is_locked(self._log)

    def shell(self, deadline: float) -> "subprocess.Popen[bytes]":
        """At the end of the route. It reads no configuration, and cannot connect by itself."""
        if not self.is_open():
            self._open(deadline)
        options = ["-F", os.devnull, "-o", "ProxyCommand=false", "-o", "BatchMode=yes"]
        pipe = subprocess.PIPE
        return self._start(options, words_to_a_shell(self._route), pipe, pipe, pipe)

    def _open(self, deadline: float) -> None:
        """A login that outlasts the deadline goes on, and serves a later call."""
        self._socket.parent.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(TimeoutError), file_lock(self._log, 0) as log:
            self._socket.unlink(missing_ok=True)
            os.ftruncate(log, 0)
            options = ["-k", *(word for setting in _SETTINGS for word in ("-o", setting))]
            options += ["-l", self._host.user] if self._host.user else []
            options += ["-p", self._host.port] if self._host.port else []
            _held_lifelines[self._home] = FileIO(self._home.open_lifeline())
            with open(self._home.lifeline, "rb", buffering=0) as lifeline:
                self._start(options, ["cat"], lifeline.fileno(), subprocess.DEVNULL, log)
        while not self._socket.exists():
            if not is_locked(self._log):
                raise Unreachable(last_line(self._log.read_bytes()))
            if time.monotonic() > deadline:
                raise TooSlow
            time.sleep(_POLL_SECONDS)

    def _start(
        self, options: list[str], words: list[str], stdin: int, stdout: int, stderr: int
    ) -> "subprocess.Popen[bytes]":
        if not self._ssh:
            raise Unreachable("there is no ssh on the PATH")
        socket = self._socket.name  # a whole path may be too long for a socket
        return subprocess.Popen(
            [self._ssh, *_NOTHING_FORWARDED, "-S", socket, *options, "--", self._host.target, *words],
            bufsize=0,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=self._socket.parent,
            env=self._env,
            start_new_session=True,  # without a terminal, nothing can prompt
        )


class Outage:
    """A route that has cost a hook its time is left alone for a minute."""

    SECONDS = 60

    def __init__(self, home: Home, route: Route) -> None:
        self._file: Path = home.connections / f"{key_of(route)}.down"

    def check(self) -> None:
        with suppress(OSError):
            if 0 <= time.time() - self._file.stat().st_mtime < self.SECONDS:
                raise Unreachable(f"{self._file.read_text()}, less than a minute ago")

    def note(self, reason: Unreachable) -> None:
        with suppress(OSError), open(self._file, "w", opener=open_private) as file:
            file.write(str(reason))


def key_of(route: Route) -> str:
    return sha256_of(repr(route).encode())[:16]


def last_line(said: bytes) -> str:
    """What another machine says stays text."""
    line = said.decode(errors="replace").strip().rpartition("\n")[2][:200].removesuffix(".")
    return "".join(filter(str.isprintable, line)) or "the connection ended"
