"""Claude Code's `settings.json`, in which we are a guest."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from audit.assistants import json_text
from audit.assistants.claude.folder import PROJECT_VARIABLE, claude_folder
from audit.model.assistant import InstallScope
from storage.disk import rewrite
from storage.errors import Failure

Handler = dict[str, Any]

# WorktreeCreate must never be among them: a handler there takes over the creation of worktrees.
EVENTS = (
    *("SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PermissionDenied"),
    *("PostToolUse", "PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop", "Stop", "StopFailure"),
    *("PreCompact", "PostCompact", "ConfigChange"),
)
SWITCHES = ("disableAllHooks", "allowManagedHooksOnly")
OLDEST_CLIENT = (2, 1, 211)  # before it, auto mode could approve a call in spite of a hook's question
MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def settings_paths() -> dict[InstallScope, Path]:
    """In rising order of precedence."""
    folder = Path(os.environ.get(PROJECT_VARIABLE) or Path.cwd()) / ".claude"
    user = claude_folder() / "settings.json"
    return {"user": user, "project": folder / "settings.json", "local": folder / "settings.local.json"}


class Settings:
    """One settings file, as strictly as the client reads it."""

    def __init__(self, path: Path, data: bytes | None = None) -> None:
        self.path = path
        try:
            if data is None:
                data = path.read_bytes() if path.exists() else b""
            self._text = data.decode("utf-8-sig")
            self.values: dict[str, Any] = json.loads(self._text if self._text.strip() else "{}")
        except (ValueError, RecursionError) as error:
            raise Failure(f"{path} is not valid JSON ({error}); {_remedy(error)}") from error
        if not _is_well_formed(self.values):
            raise Failure(
                f"{path} does not hold settings with a list of groups for each hook; correct it and try again"
            )

    def handlers(self) -> Iterator[tuple[str, str, Handler]]:
        """Each handler, after its event and matcher."""
        for event, groups in self.values.get("hooks", {}).items():
            for group in groups:
                for handler in group.get("hooks", ()):
                    yield event, group.get("matcher") or "", handler

    def remove_handlers(self, unwanted: Callable[[Handler], bool]) -> None:
        """From the file, where every other byte stays. A group goes with its last handler."""
        self.refuse_twins()
        text = self.path.read_bytes().decode()
        for place in reversed(list(self._places_of(unwanted))):
            text = json_text.without(text, place)
        rewrite(self.path, (text or "{}\n").encode())

    def _places_of(self, unwanted: Callable[[Handler], bool]) -> Iterator[json_text.Place]:
        for event, groups in self.values.get("hooks", {}).items():
            for index, group in enumerate(groups):
                found = [at for at, handler in enumerate(group.get("hooks", ())) if unwanted(handler)]
                if found and len(found) == len(group["hooks"]):
                    yield "hooks", event, index
                else:
                    yield from (("hooks", event, index, "hooks", at) for at in found)

    def refuse_twins(self) -> None:
        """Only the last of two equal keys counts."""
        json.loads(self._text.strip() or "{}", object_pairs_hook=self._refuse_twins_among)

    def _refuse_twins_among(self, pairs: list[tuple[str, Any]]) -> None:
        for key, times in Counter(key for key, _ in pairs).items():
            if times > 1:
                raise Failure(f"{self.path} has `{key}` twice in one object; merge the two and try again")


def _remedy(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "save it as UTF-8" if isinstance(error, UnicodeError) else "correct it and try again"
    rest = error.doc[error.pos :].lstrip(", \t\r\n")
    if rest.startswith(("//", "/*", "#")):
        return "remove the comment there"
    is_last_comma = rest.startswith(("}", "]")) and error.doc.removesuffix(rest).rstrip().endswith(",")
    return "remove the comma before the closing bracket" if is_last_comma else "correct it and try again"


def _is_well_formed(values: Any) -> bool:
    def objects(items: Any) -> bool:
        return isinstance(items, list) and all(isinstance(item, dict) for item in items)

    hooks = values.get("hooks", {}) if isinstance(values, dict) else None
    return isinstance(hooks, dict) and all(
        objects(groups) and all(objects(group.get("hooks", [])) for group in groups) for groups in hooks.values()
    )
