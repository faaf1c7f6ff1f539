"""Claude Code's tools, as actions."""

from typing import Any

import msgspec
from msgspec import Struct

from audit.assistants.tools import path_at, paths_in, usual_action, with_line_feeds
from audit.model.actions import Action, Edit, FileEdit, Read, Replacement, Run
from audit.model.assistant import Patch
from audit.model.command import Dialect
from audit.model.payloads import text_of
from audit.model.record import Payload

SHELL = "Bash"

_SHELLS: dict[str, Dialect] = {SHELL: "posix", "Monitor": "posix", "PowerShell": "powershell"}
_EDITING = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})


class _Hunk(Struct, rename="camel"):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class _EditResponse(Struct, rename="camel"):
    """What the client reports about an Edit or a Write."""

    file_path: str
    structured_patch: list[_Hunk]
    type: str = "update"
    content: str = ""


def action_of(tool: str, given: Any, cwd: str, response: Any = None) -> Action:
    fields = given if isinstance(given, dict) else {}
    outcome = response if isinstance(response, dict) else {}
    if tool in _SHELLS:
        return _run(tool, fields, outcome)
    if tool in _EDITING:
        return _edit(tool, fields, cwd, outcome)
    if tool in ("Grep", "Glob"):
        return Read(paths_in(fields, cwd), sees_content=tool == "Grep", searches=True)
    if tool == "ExitWorktree" and fields.get("action") == "remove" and fields.get("discard_changes"):
        return Run("git worktree remove --force .")
    server, _, name = tool.removeprefix("mcp__").rpartition("__")
    return usual_action(name, fields, cwd, server)


def reported_patch(response: Any) -> Patch | None:
    try:
        edit = msgspec.convert(response, _EditResponse)
    except msgspec.ValidationError:
        return None
    lines = [f"+{line}" for line in edit.content.splitlines()] if edit.type == "create" else []
    for hunk in edit.structured_patch:
        lines += [f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@", *hunk.lines]
    return Patch(edit.file_path, lines)


def _run(tool: str, given: Payload, outcome: Payload) -> Run:
    """The user or a timeout may have sent the call to the background too."""
    in_background = tool == "Monitor" or given.get("run_in_background") or outcome.get("backgroundTaskId")
    return Run(text_of(given, "command") or "", _SHELLS[tool], bool(in_background), bool(outcome.get("interrupted")))


def _edit(tool: str, given: Payload, cwd: str, outcome: Payload) -> Edit:
    if not (path := text_of(given, "file_path") or text_of(given, "notebook_path")):
        return Edit(())
    content = with_line_feeds(given.get("content")) if tool == "Write" else None
    edits = {"Edit": [given], "MultiEdit": given.get("edits")}.get(tool)
    return Edit(
        (FileEdit(path_at(path, cwd), content, _replacements(edits), with_line_feeds(outcome.get("originalFile"))),)
    )


def _replacements(edits: Any) -> tuple[Replacement, ...]:
    """None at all if one is malformed, since the client then refuses the call."""
    found = []
    for edit in edits if isinstance(edits, list) else ():
        fields = edit if isinstance(edit, dict) else {}
        old, new = with_line_feeds(fields.get("old_string")), with_line_feeds(fields.get("new_string"))
        if old is None or new is None:
            return ()
        found.append(Replacement(old, new, bool(fields.get("replace_all"))))
    return tuple(found)
