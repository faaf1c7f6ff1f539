"""Where Claude Code keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path

NAME = "claude"
FOLDER_VARIABLE, PROJECT_VARIABLE = "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"


def claude_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get(FOLDER_VARIABLE) or "~/.claude").expanduser().absolute()
