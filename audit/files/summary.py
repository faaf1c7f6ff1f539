"""One call's changes to files, for `audit show` and the HTML report. No secret from a version is in them."""

from itertools import islice

from audit.files.diffs import hunks, is_binary
from audit.files.wording import SKIP_REASONS
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.file_state import State
from storage.reader import Reader, Row
from storage.reads import files

_MAX_DIFF_BYTES, _MAX_LINE_CHARS = 1_000_000, 500


def file_changes(reader: Reader, call_id: int, redactor: Redactor, max_diff_lines: int = 400) -> list[Row]:
    """Rows of `path`, `change`, `from_version`, `to_version`, `diff` (lines) and `note` (why lines are missing).

    `max_diff_lines` is for all files together.
    """
    rows = []
    for change in files.changes_by_call(reader, call_id):
        unknown = State(change.path, "unknown")
        before, after = change.before or unknown, change.after or unknown
        diff, note = _diff(reader, redactor, (before, after), max_diff_lines)
        max_diff_lines -= len(diff)
        versions = {"from_version": change.before_version, "to_version": change.after_version}
        rows.append({"path": change.path, "change": _word_for(before, after), **versions, "diff": diff, "note": note})
    return rows


def _word_for(before: State, after: State) -> str:
    if before.kind == "absent":
        return "created"
    return "deleted" if after.kind == "absent" else "edited"


def _diff(reader: Reader, redactor: Redactor, states: tuple[State, State], room: int) -> tuple[list[str], str | None]:
    if note := next(filter(None, (_obstacle(reader, state) for state in states)), None):
        return [], note
    if states[0].digest == states[1].digest:
        return [], f"mode {states[0].mode or 0:o} became {states[1].mode or 0:o}"
    if room <= 0 or any((state.size or 0) > _MAX_DIFF_BYTES for state in states):
        return [], "`audit diff` shows the change"
    texts = []
    for state in states:
        content = reader.content(state.digest) if state.digest else None
        if state.digest and not (content and content.is_intact()):
            return [], "content erased"
        if is_binary(data := content.plain() if content else b""):
            return [], "binary"
        texts.append("\n".join(redactor.lines(data.decode(errors="replace").split("\n"))))
    lines = [line[:_MAX_LINE_CHARS] for line in islice(hunks(*texts), room + 1)]
    return lines[:room], "`audit diff` shows the rest" if lines[room:] else None


def _obstacle(reader: Reader, state: State) -> str | None:
    if state.skipped:
        return f"skipped: it {SKIP_REASONS[state.skipped]}"
    is_secret = files.is_secret(reader, state.digest)
    if state.ignored:
        return "ignored by Git; `audit diff` shows the change"
    if is_secret and (has_secret_name(state.path) or not state.secret):  # so redaction may not find all of it
        return "looks secret; `audit diff` shows the change"
    return {"folder": "folder", "link": "symlink", "unknown": "its earlier state was not recorded"}.get(state.kind)
