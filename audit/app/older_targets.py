"""The targets of calls that were recorded before targets were a fact. They are read from the command."""

from audit.assistants.registry import ASSISTANTS
from audit.model.actions import Run
from storage.call_facts import input_in
from storage.reader import Row


def targets_in_request(row: Row) -> list[str]:
    assistant = ASSISTANTS.get(row["assistant"])
    run = assistant and assistant.wire.action_of(row["tool_name"] or "", input_in(row["request"]), "/")
    if not isinstance(run, Run):
        return []
    from audit.recording.targets import words_alone  # with the shell reader
    from audit.shell.targets import targets_of

    return targets_of(words_alone(run))
