"""Where Gemini CLI keeps its files."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

NAME, HOME_VARIABLE = "gemini", "GEMINI_CLI_HOME"
SYSTEM_FOLDER = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"


def gemini_folder(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get(HOME_VARIABLE) or "~").expanduser().absolute() / ".gemini"
