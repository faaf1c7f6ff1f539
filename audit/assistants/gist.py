"""What tells a person most of a tool's input. It loads no adapter, since every listing needs it."""

import re
from typing import Any

_TELLING_FIELDS = (
    "command",
    "file_path",
    "notebook_path",
    "pattern",
    "url",
    "query",
    "path",
    "chars",
    "description",
    "prompt",
)
_PATCHED_FILE = r"(?m)^\*\*\* (?:\w+ File|Move to): (.+)"


def gist_of(given: Any) -> str | None:
    texts = [given.get(name) for name in _TELLING_FIELDS] if isinstance(given, dict) else [given]
    text = next((text for text in texts if isinstance(text, str)), None)
    if text and text.startswith("*** Begin Patch"):
        return ", ".join(re.findall(_PATCHED_FILE, text))
    return text
