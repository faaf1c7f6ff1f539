"""`web1`: a real sshd on a loopback port, whose sessions have a scratch home folder.

Its `sudo`, `pct`, `docker` and `kubectl` note how they were called, and run the command in place.
"""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

from tests.support.tools import program
from tests.support.waiting import eventually

ON = '[remote]\nhosts = ["web*"]\n'

_UP_TO_DASHES = 'while [ "$1" != -- ]; do shift; done; shift'
_OPTIONS = "while :; do case $1 in -u) shift 2 ;; -*) shift ;; *) break ;; esac; done"
_LAYERS = {"sudo": _OPTIONS, "docker": f"shift; {_OPTIONS}; shift", "pct": _UP_TO_DASHES, "kubectl": _UP_TO_DASHES}


class Host:
    def __init__(self, root, tools="gnu"):
        self.root = root = Path(root).resolve()
        self.home, self.clients, self.tools = root / "home", root / "clients", root / "tools"
        for folder in (self.home, self.clients, self.tools):
            folder.mkdir(parents=True)
        for key in ("host", "user"):
            subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", root / key], check=True)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self._write_clients()
        self._write_tools(tools)
        self._start()

    def _write_clients(self):
        (self.root / "known").write_text(f"[127.0.0.1]:{self.port} {(self.root / 'host.pub').read_text()}")
        (self.root / "ssh_config").write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\nIdentityFile {self.root}/user\n"
            f"IdentitiesOnly yes\nUserKnownHostsFile {self.root}/known\n"
        )
        for name in ("ssh", "scp", "sftp"):
            script(self.clients / name, f'exec {program(name)} -F {self.root}/ssh_config "$@"')

    def _write_tools(self, tools):
        path = f"{self.tools}:/usr/bin:/bin"
        if tools == "busybox":
            path, busybox = self.tools, program("busybox")
            for name in subprocess.check_output([busybox, "--list"], text=True).split():
                (self.tools / name).symlink_to(busybox)
            (self.tools / "rsync").symlink_to(program("rsync"))
        for name, skip in _LAYERS.items():
            script(self.tools / name, f'echo {name} "$@" >> {self.root}/layers; {skip}; exec "$@"')
        script(self.root / "login", f'cd; export PATH={path}; exec sh -c "$SSH_ORIGINAL_COMMAND"')

    def _start(self):
        root, self.log = self.root, self.root / "sshd.log"
        sftp = shutil.which("sftp-server", path="/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec")
        (root / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/user.pub\n"
            "StrictModes no\nPidFile none\nPasswordAuthentication no\nPermitUserRC no\nLogLevel VERBOSE\n"
            f"SetEnv HOME={self.home}\nForceCommand {root}/login\nSubsystem sftp {sftp}\n"
        )
        argv = [program("sshd"), "-D", "-f", root / "sshd_config", "-E", self.log]
        if not os.geteuid() and not os.path.isdir("/run/sshd"):  # which root's sshd insists on
            argv = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"', "-", *argv]
        self._process = subprocess.Popen(argv)
        assert eventually(lambda: self.log.exists() and self.count("listening")), "sshd did not start"

    def serve(self, machine):
        machine.env["PATH"] = f"{self.clients}:{machine.env['PATH']}"
        machine.configure(ON)
        return machine

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def count(self, words):
        return self.log.read_text().count(words)

    def close(self):
        self._process.kill()
        self._process.wait()


def script(path, line):
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
