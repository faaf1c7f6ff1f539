"""In an assistant's sandbox, `audit handover new` cannot reach the scripts' folder. The hook after it can."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from audit.app.handover_request import NOTE_SUFFIX, Request
from audit.model.verdict import Verdict
from audit.rules.context import Context
from storage.errors import Failure


def pick_up(context: Context) -> Iterator[Verdict]:
    if "handover" not in (context.call.command or ""):
        return
    asking = (each for each in context.reading.commands if each.is_local and {"handover", "new"} <= set(each.args))
    for folder in dict.fromkeys(command.cwd for command in asking):
        for note in sorted(Path(folder).glob(f"*{NOTE_SUFFIX}")):
            try:
                _fulfil(context, note)
            except (Failure, OSError, msgspec.DecodeError) as problem:
                reason = f"The hand-over script {note.stem} was NOT written: {problem}. Tell the user; {note} holds it."
                yield Verdict("warn", "handover", reason)


def _fulfil(context: Context, note: Path) -> None:
    from audit.app import handover  # with what runs scripts

    path = handover.create(context.config.handover, context.home, msgspec.json.decode(note.read_bytes(), type=Request))
    handover.record_creation(context.journal, path)
    note.unlink()
    context.tell(f"{path} is ready; check and run it with `audit handover run {path.stem}`")
