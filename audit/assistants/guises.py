"""Another client's call as Claude Code would have made it, since users write their rules in its words."""

from collections.abc import Iterator, Sequence
from typing import Any

from audit.model.actions import Action, Edit, FileEdit, Run
from audit.model.call import Guise

_MOST_SPLITS = 20


def guises(tool: str, given: dict[str, Any], action: Action, other_names: Sequence[str] = ()) -> tuple[Guise, ...]:
    """`given` are the client's own fields, which rules may name as well."""
    if other_names:
        is_reading = "Read" in other_names and action.paths
        return (Guise((tool, *other_names), given | {"file_path": action.paths[0]} if is_reading else given),)
    if isinstance(action, Run):
        return (Guise((tool, "Bash"), given | {"command": action.command}),)
    if isinstance(action, Edit):
        return tuple(Guise((tool, name), given | fields) for file in action.files for name, fields in _of_file(file))
    return ()


def mcp_names(joined: str, separator: str) -> list[str]:
    """Where a server's name and its tool's are joined by a character that both may hold, any such place may be it."""
    places = [at for at, character in enumerate(joined) if character == separator]
    return [f"mcp__{joined[:at]}__{joined[at + 1 :]}" for at in places[:_MOST_SPLITS]]


def _of_file(file: FileEdit) -> Iterator[tuple[str, dict[str, Any]]]:
    if file.is_removed or not any(replacement.old for replacement in file.replacements):
        yield "Write", {"file_path": file.path, "content": file.text_after(None) or ""}
    if file.is_removed or file.replacements:
        old = "\n".join(replacement.old for replacement in file.replacements)
        new = "\n".join(replacement.new for replacement in file.replacements)
        yield "Edit", {"file_path": file.path, "old_string": old, "new_string": new}
