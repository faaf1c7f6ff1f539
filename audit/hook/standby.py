"""Copied into the data folder as `launcher.py`, where the registered command finds it while the real one is gone."""

# ruff: noqa: E402
import sys

sys.pycache_prefix = None  # that of the registered command lacks what follows

import json
import os
import time
from pathlib import Path

GONE = "package-is-gone"  # in the data folder, so that only the first call waits for an upgrade to end

_UPGRADE_SECONDS = 4


def main() -> None:
    _, code, data_folder, config_folder, python, packages, event = sys.argv
    gone = Path(data_folder, GONE)
    deadline = time.monotonic() + (0 if gone.exists() else _UPGRADE_SECONDS)
    while not (places := _installed(code, python, packages)) and time.monotonic() < deadline:
        time.sleep(0.05)
    if places:
        arguments = [places[0], data_folder, config_folder, python, places[1], event]
        os.execv(python, [python, *sys.orig_argv[1 : -len(arguments)], *arguments])
    gone.touch(0o600)
    message = (
        f"hook-audit is gone from {Path(code).parents[1]}, so nothing is recorded or guarded. "
        "Install it again and run `audit install`, or delete its hooks from the assistant's settings."
    )
    sys.stdin.buffer.read()
    print(os.environ.get("HOOK_AUDIT_NOTICE", '{"systemMessage": "%b"}').replace('"%b"', json.dumps(message)))


def _installed(code: str, python: str, packages: str) -> tuple[str, str] | None:
    """The folders of the launcher and of the packages. An upgrade may have moved both to another Python."""
    if not os.access(python, os.X_OK):
        return None
    if Path(code, "launcher.py").exists():
        return code, packages
    moved = next(Path(python).parents[1].glob("lib/python*/site-packages/audit/hook/launcher.py"), None)
    return (str(moved.parent), str(moved.parents[2])) if moved else None
