"""Whether a change to one of Claude Code's settings files switches our hooks off."""

from pathlib import Path
from typing import TYPE_CHECKING

from storage.errors import Failure

if TYPE_CHECKING:
    from audit.claude.settings import Settings


def is_settings_file(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if name in ("settings.json", "settings.local.json"):
        return folder.endswith("/.claude")
    return name == "managed-settings.json" or folder.endswith("/managed-settings.d")


def has_our_hooks(text: str) -> bool:
    return "#hook-audit" in text


def weakens(before: str | None, after: str) -> bool:
    """The client ignores a file that is no valid JSON, and with it the hooks in it."""
    old, new = _parsed(before or ""), _parsed(after)
    if new is None:
        return has_our_hooks(before or "") and (old is not None or not has_our_hooks(after))
    if any(new.values.get(key) and not (old and old.values.get(key)) for key in _SWITCHES):
        return True
    if old is None:
        return has_our_hooks(before or "") and not has_our_hooks(after)
    kept = list(new.handlers())
    return any(has_our_hooks(str(handler)) and handler not in kept for handler in old.handlers())


_SWITCHES = ("disableAllHooks", "allowManagedHooksOnly")


def _parsed(text: str) -> "Settings | None":
    from audit.claude.settings import Settings

    try:
        return Settings(Path(), text.encode(errors="replace"))
    except Failure:
        return None
