"""The commands among those to undo whose effect on files is unknown."""

import os

from audit.files.changes import Selection
from audit.files.effects import Effects
from storage.reader import Reader

_COMMANDS = """SELECT id, cwd, JSON_EXTRACT(CAST(data AS TEXT), '$.tool_input.command')
    FROM calls LEFT JOIN contents ON digest = request_digest
    WHERE tool_name IN ('Bash', 'Monitor', 'PowerShell') AND status NOT IN ('blocked', 'rejected') AND {} ORDER BY id"""


def unknown_commands(reader: Reader, selection: Selection) -> list[tuple[int, str]]:
    """Each once, with the id of its first call."""
    found: dict[str, int] = {}
    for id, cwd, line in reader.tuples(_COMMANDS.format(selection.calls), selection.parameters):
        if not isinstance(line, str):
            found.setdefault("(a command whose text was erased)", id)
            continue
        for command in Effects(line, cwd or "/", os.environ).unknown():
            found.setdefault(" › ".join([*command.place.way, str(command)]), id)
    return [(id, text) for text, id in found.items()]
