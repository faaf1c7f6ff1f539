"""Where the product keeps its files."""

import os
import pwd
import stat
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from audit.system import machine
from storage.errors import Failure

_MAX_PATH_BYTES = 480  # SQLite takes 512, with the file's name


def own_program() -> Path:
    """`audit`, where a virtual environment has it."""
    return Path(sys.executable).with_name("audit")


class Home(NamedTuple):
    data: Path
    config: Path

    @classmethod
    def locate(cls, env: Mapping[str, str] = os.environ) -> Self:
        if single := env.get("AUDIT_HOME"):
            folder = Path(os.path.abspath(os.path.expanduser(single)))
            home = cls(folder, folder)
        elif machine.is_installed():
            home = cls.of_account(pwd.getpwuid(os.getuid()).pw_dir)
        else:
            home = cls(_xdg(env, "XDG_DATA_HOME", ".local/share"), _xdg(env, "XDG_CONFIG_HOME", ".config"))
        if len(os.fsencode(os.path.realpath(home.data))) > _MAX_PATH_BYTES:
            raise Failure(f"the data folder's path is over {_MAX_PATH_BYTES} bytes long; set a shorter AUDIT_HOME")
        return home

    @classmethod
    def of_account(cls, folder: str) -> Self:
        """Under a system install, no variable moves it."""
        return cls(Path(folder, ".local/share/hook-audit"), Path(folder, ".config/hook-audit"))

    @property
    def journal(self) -> Path:
        return self.data / "journal.db"

    @property
    def config_file(self) -> Path:
        return _inside(self.config, "config.toml")

    @property
    def env_file(self) -> Path:
        return self.config / ".env"

    @property
    def error_log(self) -> Path:
        return self.data / "errors.log"

    @property
    def older_error_log(self) -> Path:
        return self.data / "errors.log.1"

    @property
    def worker_pid(self) -> Path:
        """It stays when the worker ends, so it is missing only before the first."""
        return self.data / "worker.pid"

    @property
    def bytecode(self) -> Path:
        return self.data / "bytecode"

    @property
    def known_values(self) -> Path:
        return self.data / "known-values.bin"

    @property
    def connections(self) -> Path:
        return self.data / "ssh"

    @property
    def lifeline(self) -> Path:
        """A pipe that nobody writes to. Whoever reads it learns when the worker, which holds it open, has ended."""
        return self.data / "worker.lifeline"

    def open_lifeline(self) -> int:
        with suppress(FileExistsError):
            os.mkfifo(self.lifeline, 0o600)
        return os.open(self.lifeline, os.O_RDWR)

    def lock(self, job: str) -> Path:
        return self.data / f"{job}.lock"

    def make_private(self) -> None:
        for folder in self:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            if folder.stat().st_mode & stat.S_ISVTX:
                raise Failure(f"{folder} is shared by all users; set AUDIT_HOME to a folder of its own")
            folder.chmod(0o700)
        for file in (self.config_file, self.env_file):
            if file.is_file() and not file.is_symlink():
                file.chmod(0o600)

    def hand_back(self) -> None:
        """What root has made in another user's data folder, that user could not open."""
        with suppress(OSError):
            owner = self.data.stat()
            is_foreign = os.geteuid() == 0 and owner.st_uid != 0
            if not is_foreign or self.journal.lstat().st_uid != owner.st_uid:
                return
            for _, folders, files, folder in os.fwalk(self.data):
                for name in folders + files:
                    _give(name, folder, owner)


@lru_cache(maxsize=4)
def _inside(folder: Path, name: str) -> Path:
    """For what each hook needs: a new `Path` takes longer to make and to spell than the file takes to read."""
    return folder / name


def _give(name: str, folder: int, owner: os.stat_result) -> None:
    """Never through a link, which the user may have aimed at a file of root's."""
    with suppress(OSError), ExitStack() as stack:
        file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        stack.callback(os.close, file)
        status = os.fstat(file)
        if status.st_uid == 0 and (status.st_nlink == 1 or stat.S_ISDIR(status.st_mode)):
            os.fchown(file, owner.st_uid, owner.st_gid)


def _xdg(env: Mapping[str, str], variable: str, default: str) -> Path:
    base = Path(env.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "hook-audit"
