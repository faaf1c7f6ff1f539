"""Copied into the data folder as `launcher.py`, where the registered command finds it once the real one is gone."""

import json
import os
import sys
from pathlib import Path


def main() -> None:
    _, code, data_folder, config_folder, python, _, event = sys.argv
    for moved in Path(python).parent.parent.glob("lib/python*/site-packages/audit/hook/launcher.py"):
        if os.access(python, os.X_OK) and str(moved.parent) != code:  # upgraded, to another version of Python
            arguments = [str(moved.parent), data_folder, config_folder, python, str(moved.parents[2]), event]
            os.execv(python, [python, *sys.orig_argv[1 : -len(arguments)], *arguments])
    message = (
        f"hook-audit is gone from {Path(code).parent.parent}, so nothing is recorded or guarded. "
        "Install it again and run `audit install`, or delete its hooks from Claude Code's settings.json."
    )
    sys.stdin.buffer.read()
    print(json.dumps({"systemMessage": message}))
