"""Gemini CLI's tools, as actions."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec.structs import replace

from audit.assistants.guises import guises, mcp_names
from audit.assistants.hook_payloads import fields_of
from audit.assistants.tools import paths_in, usual_action, with_line_feeds
from audit.model.actions import Action, Edit, FileEdit, Read, Replacement, Run
from audit.model.assistant import Patch
from audit.model.call import Guise
from audit.model.command import absolute
from audit.model.payloads import text_of
from audit.model.record import Payload

SHELL = "run_shell_command"

_OTHER_NAMES = {
    "read_file": ("Read",),
    "read_many_files": ("Read",),
    "grep_search": ("Grep",),
    "glob": ("Glob",),
    "invoke_agent": ("Agent",),
    "web_fetch": ("WebFetch",),
    "google_web_search": ("WebSearch",),
}
_LAST_WORDS = (
    r"\n(Exit Code: -?[1-9]\d*|Signal: \w+)(?:\nBackground PIDs: .*)?\nProcess Group PGID: \d+\n?(?:</\w+>)?\Z"
)
_MOVED = r"(?:<\w+>\n)?Command (?:moved to|is running in) background"
_CUT_SHORT = r"(?:<\w+>\n)?Command was (?:automatically )?cancelled"
_MOST_FOLDERS, _NOT_SEARCHED = 2000, (".git", "node_modules")


def action_of(tool: str, given: Any, cwd: str, response: Any = None) -> Action:
    fields, outcome = fields_of(given), fields_of(response)
    if tool == SHELL:
        return Run(text_of(fields, "command") or "", in_background=is_in_background(tool, fields, outcome))
    if tool in ("write_file", "replace"):
        return _edit(tool, fields, cwd, fields_of(outcome.get("returnDisplay")))
    if tool in ("grep_search", "glob", "list_directory"):
        return Read(paths_in(fields, cwd), sees_content=tool == "grep_search", searches=tool != "list_directory")
    if tool == "read_file" and (path := text_of(fields, "file_path")):
        return Read((_path(path, cwd),))
    server, _, name = tool.removeprefix("mcp_").partition("_") if tool.startswith("mcp_") else ("", "", tool)
    return usual_action(name, fields, cwd, server)


def guises_of(tool: str, given: Any, action: Action) -> tuple[Guise, ...]:
    names = mcp_names(tool.removeprefix("mcp_"), "_") if tool.startswith("mcp_") else _OTHER_NAMES.get(tool, ())
    return guises(tool, fields_of(given), action, names)


def folder_of(tool: str | None, given: Payload, project: str) -> str:
    return absolute(text_of(given, "dir_path") or project, project) if tool == SHELL else project


def is_in_background(tool: str | None, given: Payload, response: Payload) -> bool:
    return tool == SHELL and bool(given.get("is_background") or re.match(_MOVED, str(response.get("llmContent"))))


def has_failed(tool: str, response: Payload) -> bool:
    """A command's exit code stands after its output, which may imitate it. What the user is shown is the output."""
    told, shown = str(response.get("llmContent")), str(response.get("returnDisplay"))
    if response.get("error") or tool != SHELL:
        return bool(response.get("error"))
    if not (last := re.search(_LAST_WORDS, told[-1000:])):
        return re.match(_CUT_SHORT, told) is not None
    return not shown.rstrip().endswith(last[1]) or told.count(last[1]) > shown.count(last[1])


def with_found_files(action: Action, given: Payload, project: str) -> Action:
    """`replace` looks through the project for a relative path that does not exist."""
    name = (text_of(given, "file_path") or "/").removeprefix("@")
    if not isinstance(action, Edit) or not given.get("old_string") or name[:1] == "/":
        return action
    if not action.files or os.path.lexists(action.paths[0]):
        return action
    places = (f"{folder}/{name}" for folder in islice(_folders(project), _MOST_FOLDERS))
    return Edit(tuple(replace(action.files[0], path=path) for path in places if os.path.isfile(path)) or action.files)


def reported_patch(response: Any) -> Patch | None:
    shown = fields_of(fields_of(response).get("returnDisplay"))
    path, diff = text_of(shown, "filePath"), text_of(shown, "fileDiff")
    return Patch(path, diff[diff.find("\n@@") + 1 :].splitlines()) if path and diff else None


def _edit(tool: str, given: Payload, cwd: str, shown: Payload) -> Edit:
    if not (name := text_of(shown, "filePath") or text_of(given, "file_path")):
        return Edit(())
    path, original = _path(name, cwd), None if shown.get("isNewFile") else with_line_feeds(shown.get("originalContent"))
    old, new = with_line_feeds(given.get("old_string")), with_line_feeds(given.get("new_string"))
    if tool == "write_file" or new is None:
        return Edit((FileEdit(path, with_line_feeds(given.get("content")), original=original),))
    replacement = Replacement(old or "", new, bool(given.get("allow_multiple")))
    return Edit((FileEdit(path, None, (replacement,), original, is_loose=True),))


def _path(name: str, cwd: str) -> str:
    """`~` is a name like any other."""
    return absolute(name.removeprefix("@"), cwd)


def _folders(project: str) -> Iterator[str]:
    """The nearest first, as the client searches."""
    waiting = deque([project])
    while waiting:
        yield (folder := waiting.popleft())
        with suppress(OSError), os.scandir(folder) as entries:
            waiting.extend(
                each.path for each in entries if each.is_dir(follow_symlinks=False) and each.name not in _NOT_SEARCHED
            )
