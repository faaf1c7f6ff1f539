"""Where the product keeps its files."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from storage.errors import Failure


class Home(NamedTuple):
    data: Path
    config: Path

    @classmethod
    def locate(cls, env: Mapping[str, str] = os.environ) -> Self:
        if single := env.get("AUDIT_HOME"):
            folder = Path(os.path.abspath(os.path.expanduser(single)))
            return cls(folder, folder)
        return cls(_xdg(env, "XDG_DATA_HOME", ".local/share"), _xdg(env, "XDG_CONFIG_HOME", ".config"))

    @property
    def journal(self) -> Path:
        return self.data / "journal.db"

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    @property
    def env_file(self) -> Path:
        return self.config / ".env"

    @property
    def error_log(self) -> Path:
        return self.data / "errors.log"

    @property
    def known_values(self) -> Path:
        return self.data / "known-values.bin"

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


def _xdg(env: Mapping[str, str], variable: str, default: str) -> Path:
    base = Path(env.get(variable, ""))
    return (base if base.is_absolute() else Path.home() / default) / "hook-audit"
