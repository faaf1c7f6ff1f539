"""One call's changes to files, for `audit show` and the HTML report. No secret from a version is in them."""

import shlex

from audit.files.diffs import hunks, is_binary
from audit.files.excerpts import excerpt
from audit.files.wording import SKIP_REASONS, change_of_rights
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.file_state import State
from storage.reader import Reader, Row
from storage.reads import files

MAX_DIFF_BYTES = 1_000_000


def file_changes(
    reader: Reader, call_id: int, redactor: Redactor, max_diff_lines: int = 400, which: slice = slice(None)
) -> list[Row]:
    """Rows of `path`, `change`, `from_version`, `to_version`, `diff` (lines) and `note` (why lines are missing).

    `max_diff_lines` is for all files together.
    """
    rows = []
    for change in files.changes_by_call(reader, call_id)[which]:
        unknown = State(change.path, "unknown")
        before, after = change.before or unknown, change.after or unknown
        command = diff_command(change.path, change.before_version, change.after_version)
        if (before.digest and not change.before_version) or (after.digest and not change.after_version):
            command = f"`audit diff --call {call_id} {shlex.quote(change.path)}`"
        diff, note = _diff(reader, redactor, (before, after), max_diff_lines, command)
        max_diff_lines -= len(diff)
        versions = {"from_version": change.before_version, "to_version": change.after_version}
        rows.append({"path": change.path, "change": _word_for(before, after), **versions, "diff": diff, "note": note})
    return rows


def diff_command(path: str, old: int | None, new: int | None) -> str:
    return f"`audit diff {shlex.quote(path)} --from {old or 0} --to {new or 0}`"


def redacted_diff(old: bytes, new: bytes, redactor: Redactor) -> tuple[list[str], str | None]:
    """Its lines, or why there are none."""
    if is_binary(old) or is_binary(new):
        return [], "binary"
    texts = ("\n".join(redactor.lines(data.decode(errors="replace").split("\n"))) for data in (old, new))
    lines = list(hunks(*texts))
    return lines, None if lines or old == new else "only text that is redacted has changed"


def _word_for(before: State, after: State) -> str:
    if before.kind == "absent":
        return "created"
    return "deleted" if after.kind == "absent" else "edited"


def _diff(
    reader: Reader, redactor: Redactor, states: tuple[State, State], room: int, command: str
) -> tuple[list[str], str | None]:
    if note := next(filter(None, (_obstacle(reader, state, command) for state in states)), None):
        return [], note
    if states[0].digest == states[1].digest:
        return [], change_of_rights(*states)
    if room <= 0 or any((state.size or 0) > MAX_DIFF_BYTES for state in states):
        return [], f"{command} shows the change"
    contents = []
    for state in states:
        content = reader.content(state.digest) if state.digest else None
        if state.digest and not (content and content.is_intact()):
            return [], "content erased"
        contents.append(content.plain() if content else b"")
    lines, note = redacted_diff(contents[0], contents[1], redactor)
    return excerpt(lines, room, command) if lines else ([], note)


def _obstacle(reader: Reader, state: State, command: str) -> str | None:
    if state.skipped:
        return f"skipped: it {SKIP_REASONS[state.skipped]}"
    is_secret = files.is_secret(reader, state.digest)
    if state.ignored:
        return "ignored by Git; `audit diff` shows the change"
    if is_secret and (has_secret_name(state.path) or not state.secret):  # so redaction may not find all of it
        return f"looks secret; {command} shows the change"
    return {"folder": "folder", "link": "symlink", "unknown": "its earlier state was not recorded"}.get(state.kind)
