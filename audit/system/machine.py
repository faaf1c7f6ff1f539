"""What a system install keeps outside the users' homes."""

import os
from pathlib import Path

FOLDER = Path("/etc/hook-audit")
POLICY = FOLDER / "config.toml"
ENV_FILE = FOLDER / ".env"  # root's alone
STANDBY = FOLDER / "launcher.py"
STATE = Path("/var/lib/hook-audit")
ARRIVALS = STATE / "accounts"  # each account leaves a file here, since a directory service may list nobody


def is_installed() -> bool:
    return os.path.exists(STANDBY)


def is_its_root() -> bool:
    """Whether this is root, under a system install."""
    return is_installed() and not os.geteuid()


def is_left_to_root() -> bool:
    """Whether this is another user, whose journal root's job ships."""
    return is_installed() and os.geteuid() != 0


def is_env_file_exposed() -> bool:
    """An editor may have saved the file anew, for all to read."""
    return ENV_FILE.exists() and bool(ENV_FILE.stat().st_mode & 0o077)
