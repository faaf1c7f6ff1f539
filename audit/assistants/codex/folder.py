"""Where Codex keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path

NAME, FOLDER_VARIABLE = "codex", "CODEX_HOME"


def codex_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get(FOLDER_VARIABLE) or "~/.codex").expanduser().absolute()
