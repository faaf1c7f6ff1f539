"""One row with all that belongs to it."""

from audit.app.opening import configuration
from audit.system.home import Home
from storage.reader import Row
from storage.reads.history import History


def in_full(home: Home, history: History, id: int) -> Row:
    """With `verdicts`, `files`, `targets`, a call's `prompt` and a prompt's `calls`.

    The journal knows what a call changed; the server, the versions that it saved.
    """
    row = history.required_row(id)
    row |= {"verdicts": history.verdicts(id), "targets": targets_of_row(history, row)}
    if not row["tool_name"]:
        calls = history.with_verdicts(list(history.in_order(history.calls_of(row), 500, oldest_first=True)))
        return row | {"prompt": None, "calls": calls, "files": history.files_of(calls)}
    row |= {"prompt": history.prompt_of(row), "calls": []}
    if not history.journal:
        return row | {"files": history.versions_of_call(row)}
    if not history.files_of([row]):
        return row | {"files": []}
    from audit.files.summary import file_changes  # with the redactor
    from audit.recording.redactors import redactor_for

    return row | {"files": file_changes(history.journal, id, redactor_for(home, configuration(home)))}


def targets_of_row(history: History, row: Row) -> list[str]:
    recorded = history.targets(row["id"])
    if recorded is None and row["tool_name"]:
        return older_targets(row)
    return recorded or []


def older_targets(row: Row) -> list[str]:
    from audit.app.older_targets import targets_in_request  # with the adapters

    return targets_in_request(row)
