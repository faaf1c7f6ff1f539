"""Where Copilot CLI keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path

NAME, FOLDER_VARIABLE = "copilot", "COPILOT_HOME"


def copilot_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get(FOLDER_VARIABLE) or "~/.copilot").expanduser().absolute()
