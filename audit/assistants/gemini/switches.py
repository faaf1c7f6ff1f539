"""The settings by which Gemini CLI runs none of our hooks."""

from typing import Any

from audit.assistants.hook_payloads import fields_of

HANDLER_NAME = "hook-audit"


def switches_in(settings: dict[str, Any]) -> set[str]:
    found = set()
    for table in ("hooksConfig", "hooks"):  # the second is where earlier releases kept them
        config = fields_of(settings.get(table))
        if config.get("enabled", True) is not True:  # a text may hold a variable, which the client fills in
            found.add(f"{table}.enabled")
        if any(trace in str(config.get("disabled")) for trace in (HANDLER_NAME, "$")):
            found.add(f"{table}.disabled")
    return found
