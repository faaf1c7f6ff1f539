"""What tells a person most of a tool's input. It loads no adapter, since every listing needs it."""

from typing import Any

_TELLING_FIELDS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "prompt")


def gist_of(given: dict[str, Any]) -> str | None:
    return next((given[name] for name in _TELLING_FIELDS if isinstance(given.get(name), str)), None)
