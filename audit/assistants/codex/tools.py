"""Codex's tools, as actions."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from audit.assistants.guises import guises
from audit.assistants.hook_payloads import fields_of
from audit.assistants.patches import edit_of
from audit.assistants.tools import usual_action
from audit.model.actions import Action, Run
from audit.model.call import Call, Guise
from audit.model.payloads import text_of

SHELL, PATCH, TYPING = "Bash", "apply_patch", "write_stdin"

_OTHER_NAMES = {"spawn_agent": ("Agent",), "collaborationspawn_agent": ("Agent",), "view_image": ("Read",)}
_MOST_GUESSES = 8
_ONLY_A_PATCH = r"""(?s)(?:cd [\w./-]+ && )?apply_patch <<(['"]?)(\w+)\1\n\*\*\* Begin Patch\n.*\n\2\s*"""


def action_of(tool: str, given: Any, cwd: str, response: Any = None) -> Action:
    fields = fields_of(given)
    if tool == SHELL:
        return Run(text_of(fields, "command") or "")
    if tool == TYPING:
        return Run(text_of(fields, "chars") or "", in_background=True)
    if tool == PATCH:
        return edit_of(text_of(fields, "command") or "", cwd)
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    return usual_action(name, fields, cwd, server)


def guises_of(tool: str, given: Any, action: Action) -> tuple[Guise, ...]:
    names = _with_hyphens(tool) if tool.startswith("mcp__") else _OTHER_NAMES.get(tool, ())
    return guises(tool, {} if tool == PATCH else fields_of(given), action, names)


def hides_a_patch(call: Call, programs: Sequence[str]) -> bool:
    """Only a line that does nothing else comes to the hooks again as a patch."""
    if {PATCH, "applypatch"}.isdisjoint(programs):
        return False
    return list(programs) not in ([PATCH], ["cd", PATCH]) or not re.fullmatch(_ONLY_A_PATCH, call.command or "")


@lru_cache(maxsize=256)
def _with_hyphens(tool: str) -> list[str]:
    """Codex writes each hyphen in the names of a server and its tool as an underscore."""
    first, *others = re.split(r"(?<!_)_(?!_)", tool, maxsplit=_MOST_GUESSES)
    return ["".join((first, *joined)) for joined in product(*((f"_{word}", f"-{word}") for word in others))]
