"""Copilot CLI's tools, as actions. They have Claude Code's names, but not its fields."""

import re
from typing import Any

from audit.assistants.guises import guises, mcp_names
from audit.assistants.hook_payloads import fields_of
from audit.assistants.patches import BEGINNING, edit_of
from audit.assistants.tools import paths_in, usual_action, with_line_feeds
from audit.model.actions import Action, Edit, FileEdit, Read, Replacement, Run
from audit.model.call import Guise
from audit.model.command import absolute
from audit.model.payloads import text_of
from audit.model.record import Payload

SHELL = "Bash"
HOOKS_NAMES = {  # by the names in the session files
    "bash": SHELL,
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "view": "Read",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "task": "Agent",
    "web_fetch": "WebFetch",
}

_TYPING, _READING = "write_bash", "read_bash"  # into and from a shell that is running
_EXIT_CODE = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>\s*\Z"


def action_of(tool: str, given: Any, cwd: str, response: Any = None) -> Action:
    fields = fields_of(given)
    if tool == SHELL:
        goes_on = _exit_code(response) is None if response else fields.get("mode") == "async" or fields.get("detach")
        return Run(text_of(fields, "command") or "", in_background=bool(goes_on))
    if tool == _TYPING:
        return Run((text_of(fields, "input") or "").replace("{enter}", "\n"), in_background=True)
    if tool in ("Edit", "Write"):
        return edit_of(patch, cwd) if (patch := patch_in(tool, given)) else _edit(fields, cwd)
    if tool in ("Grep", "Glob"):
        return Read(paths_in(fields, cwd), sees_content=tool == "Grep", searches=True)
    server, _, name = tool.rpartition("-")
    return usual_action(name, fields, cwd, server)


def guises_of(tool: str, given: Any, action: Action) -> tuple[Guise, ...]:
    return guises(tool, fields_of(given), action, [tool] if tool == "Read" else mcp_names(tool, "-"))


def patch_in(tool: str | None, given: Any) -> str | None:
    patch = given if isinstance(given, str) else text_of(fields_of(given), "input")
    return patch if tool == "Edit" and patch and BEGINNING in patch else None


def has_failed(tool: str | None, response: Any) -> bool:
    """The client calls a command a success whatever its exit code."""
    is_failure = fields_of(response).get("result_type", "success") != "success"
    return is_failure or (tool in (SHELL, _TYPING, _READING) and _exit_code(response) not in (None, "0"))


def is_outcome_told(tool: str | None, response: Any) -> bool:
    """A command that goes on in the background is answered before its end."""
    return tool != SHELL or _exit_code(response) is not None


def _exit_code(response: Any) -> str | None:
    found = re.search(_EXIT_CODE, (text_of(fields_of(response), "text_result_for_llm") or "")[-300:])
    return found[1] if found else None


def _edit(given: Payload, cwd: str) -> Edit:
    if not (path := text_of(given, "path")):
        return Edit(())
    old, new = with_line_feeds(given.get("old_str")), with_line_feeds(given.get("new_str"))
    replacements = () if old is None else (Replacement(old, new or ""),)
    return Edit((FileEdit(absolute(path, cwd), with_line_feeds(given.get("file_text")), replacements, is_loose=True),))
