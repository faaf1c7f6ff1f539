"""Where Gemini CLI keeps its files."""

import os
from collections.abc import Mapping
from pathlib import Path

NAME, HOME_VARIABLE = "gemini", "GEMINI_CLI_HOME"


def gemini_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get(HOME_VARIABLE) or "~").expanduser().absolute() / ".gemini"
