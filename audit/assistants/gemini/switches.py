"""The settings by which Gemini CLI runs none of our hooks."""

from typing import Any

from audit.assistants.hook_payloads import fields_of

HANDLER_NAME = "hook-audit"


def switches_in(settings: dict[str, Any]) -> set[str]:
    found = set()
    for table in ("hooksConfig", "hooks"):  # the second is where earlier releases kept them
        config = fields_of(settings.get(table))
        if not config.get("enabled", True):
            found.add(f"{table}.enabled")
        if HANDLER_NAME in str(config.get("disabled")):
            found.add(f"{table}.disabled")
    return found
