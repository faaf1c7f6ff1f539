"""A machine with users of its own. Its /etc, /var/lib, /var/spool, /home, /opt and /run are private."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import clients
from tests.support.tools import program

USERS = {"root": 0, "ada": 61001, "bob": 61002}
AUDIT = "/opt/hook-audit/bin/audit"

_SOURCE = Path(__file__).parents[2]
# The Python may lie in a home that others cannot enter, so the installation gets its own view of it.
_SETUP = """set -e
for folder in etc var/lib var/spool; do
  mkdir -p "$1/upper/$folder" "$1/work/$folder"
  mount -t overlay none -o "lowerdir=/$folder,upperdir=$1/upper/$folder,workdir=$1/work/$folder" "/$folder"
done
for name in python venv source tools; do mkdir "$1/$name"; done
if [ -d "$4/.tools" ]; then mount --bind "$4/.tools" "$1/tools"; fi
mount --bind "$2" "$1/python"; mount --bind "$3" "$1/venv"; mount --bind "$4" "$1/source"
for folder in /opt /home /run; do mount -t tmpfs -o mode=755 none $folder; done
mkdir -p /opt/tools /opt/python /opt/hook-audit/bin /opt/hook-audit/lib/$5/site-packages
mount --bind "$1/python" /opt/python; mount --bind "$1/tools" /opt/tools
packages=/opt/hook-audit/lib/$5/site-packages
mkdir -p "$1/upper/packages" "$1/work/packages"
layers="lowerdir=$1/venv/lib/$5/site-packages,upperdir=$1/upper/packages,workdir=$1/work/packages"
mount -t overlay none -o "$layers" $packages
rm -f $packages/*hook_audit*.pth
for name in audit storage cli queries alembic/audit_migrations; do cp -a "$1/source/$name" $packages; done
chown -R 0:0 "$1/upper/packages"
ln -s /opt/python/bin/$5 /opt/hook-audit/bin/python
echo 'home = /opt/python/bin' > /opt/hook-audit/pyvenv.cfg
printf '#!/opt/hook-audit/bin/python\\nfrom cli.main import main\\nmain()\\n' > /opt/hook-audit/bin/audit
chmod 755 /opt/hook-audit/bin/audit
echo /opt/python/lib > /etc/ld.so.conf.d/python.conf; ldconfig -X -i
: > /etc/passwd
for account in $6; do
  name=${account%:*} id=${account#*:}
  echo "$name:x:$id:$id::/home/$name:/bin/sh" >> /etc/passwd
  install -d -o $id -g $id -m 700 /home/$name
done
echo ready; read _
"""


def _environment(user):
    return {"PATH": "/usr/bin:/bin", "HOME": f"/home/{user}", "LANG": "C.UTF-8"}


class PrivateMachine:
    def __init__(self, folder):
        if os.geteuid() or subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
            pytest.skip("a system install is tried only as root, in a mount namespace")
        accounts = " ".join(f"{name}:{id}" for name, id in USERS.items())
        python = f"python{sys.version_info.major}.{sys.version_info.minor}"
        argv = [
            "unshare",
            "-m",
            "sh",
            "-c",
            _SETUP,
            "sh",
            folder,
            sys.base_prefix,
            sys.prefix,
            _SOURCE,
            python,
            accounts,
        ]
        self._source = f"{folder}/source"
        self._holder = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, umask=0o022)
        assert self._holder.stdout.readline() == "ready\n"

    def close(self):
        self.audit("root", "uninstall", "--system", code=None)
        for user in USERS:
            self.audit(user, "worker", "stop", code=None)
        self._holder.communicate("\n")

    def path(self, path):
        return Path(f"/proc/{self._holder.pid}/root{path}")

    def run(self, user, *argv, stdin="", env=None, code=0):
        argv, env = [*self._entry(user), *argv], _environment(user) | (env or {})
        done = subprocess.run(argv, input=stdin, env=env, capture_output=True, text=True, timeout=240)
        assert code in (None, done.returncode), done
        return done

    @contextmanager
    def service(self, *argv):
        """Root's, with no variables."""
        with subprocess.Popen([*self._entry("root"), *argv], env={}, cwd="/") as process:
            try:
                yield
            finally:
                process.terminate()

    def write(self, user, name, text):
        """Into the user's home."""
        self.run(user, "sh", "-c", 'mkdir -p "$(dirname "$1")"; cat > "$1"', "sh", f"/home/{user}/{name}", stdin=text)

    def client(self, user, name, *steps):
        """A session of the real one, as in `clients.run`."""
        program(str(clients.PROGRAMS / name))
        home, path = f"/home/{user}", f"{os.path.dirname(program('node'))}:/usr/bin:/bin"
        env = _environment(user) | {"PATH": path, "SHELL": "/bin/bash", "COPILOT_PKG_CACHE_HOME": f"{home}/.cache"}
        job = [
            name,
            f"/opt/tools/clients/node_modules/.bin/{name}",
            steps,
            [],
            env | {"TMPDIR": home},
            home,
            USERS[user],
        ]
        argv = ["unshare", "-n", "/opt/hook-audit/bin/python", "-m", clients.__name__]
        done = self.run("root", *argv, stdin=json.dumps(job), env={"PYTHONPATH": self._source})
        return clients.Session(*json.loads(done.stdout))

    def _entry(self, user):
        id = str(USERS[user])
        return [program("nsenter"), "-t", str(self._holder.pid), "-m", "-S", id, "-G", id]

    def audit(self, user, *arguments, **options):
        return self.run(user, AUDIT, *arguments, **options)

    def hook(self, user, event, env=None, **fields):
        """What the managed hook answers."""
        settings = json.loads(self.path("/etc/claude-code/managed-settings.d/hook-audit.json").read_text())
        handler = settings["hooks"][event][0]["hooks"][0]
        payload = json.dumps({"hook_event_name": event, "session_id": "s1", "cwd": "/", **fields})
        return self.run(user, handler["command"], *handler["args"], stdin=payload, env=env).stdout

    def bash(self, user, command, **options):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": os.urandom(4).hex()}
        return self.hook(user, "PreToolUse", **call, **options)
