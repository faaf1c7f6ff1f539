"""What a call did to files: from their saved versions, or else from what the client reported."""

from typing import NamedTuple

from audit.files.diffs import hunks
from audit.files.excerpts import excerpt
from audit.files.summary import MAX_DIFF_BYTES, diff_command, file_changes, redacted_diff
from audit.files.versions import FileVersions
from audit.model.actions import Edit, FileEdit
from audit.model.assistant import Assistants, Patch
from audit.redact.file_names import has_secret_name
from audit.redact.redactor import Redactor
from storage.call_facts import input_in, response_in
from storage.errors import Failure
from storage.reader import Row
from storage.reads import files
from storage.reads.history import History


class Diff(NamedTuple):
    path: str
    lines: list[str]
    note: str | None = None  # why lines are missing
    versions: tuple[int, int] | None = None  # 0 is no file
    change: str = "edited"


class Changes(NamedTuple):
    history: History
    redactor: Redactor
    assistants: Assistants

    def of_call(self, row: Row, touched: list[Row], which: slice, room: int) -> list[Diff]:
        """`touched` is what `History.files_of` has for it, and `room` the lines for all files together."""
        saved = [file for file in touched if file["from_version"] or file["to_version"]]
        if self.history.journal and touched and row["source"] != "import":
            found = file_changes(self.history.journal, row["id"], self.redactor, room, which)
            return [Diff(each["path"], each["diff"], each["note"], _versions(each), each["change"]) for each in found]
        if saved:
            return [self._shipped(file, room // len(saved[which])) for file in saved[which]]
        return [_within(patch, room, row["id"]) for patch in self._reported(row)[which]]

    def between(self, file: FileVersions, path: str, old: int, new: int) -> Diff:
        """In full."""
        command, journal = diff_command(path, old, new), self.history.journal
        versions = [file.version(number) for number in (old, new) if number]
        is_secret = journal and any(files.is_secret(journal, version["content_hash"]) for version in versions)
        if is_secret or has_secret_name(path):
            return Diff(path, [], f"looks secret; {command} shows the change", (old, new))
        if any((version["file_size"] or 0) > MAX_DIFF_BYTES for version in versions):
            return Diff(path, [], f"larger than 1 MB; {command} shows the change", (old, new))
        try:
            before, after = (file.content(number) if number else b"" for number in (old, new))
        except Failure as problem:
            return Diff(path, [], str(problem), (old, new))
        lines, note = redacted_diff(before, after, self.redactor)
        return Diff(path, lines, "the same bytes" if before == after else note, (old, new))

    def _shipped(self, file: Row, room: int) -> Diff:
        path, old, new = file["path"], file["from_version"] or 0, file["to_version"]
        diff = self.between(FileVersions(self.history, path), path, old, new)
        lines, note = excerpt(diff.lines, room, f"{diff_command(path, old, new)[:-1]} --server`")
        return diff._replace(lines=lines, note=diff.note or note)

    def _reported(self, row: Row) -> list[Patch]:
        """A subagent's transcript has no patch, but it has the input."""
        assistant = self.assistants.get(row["assistant"])
        if not assistant or not row["tool_name"] or row["status"] != "completed":
            return []
        if patch := assistant.wire.reported_patch(response_in(row["response"])):
            return [patch]
        action = assistant.wire.action_of(row["tool_name"], input_in(row["request"]), row["project"] or "/")
        patches = map(_as_asked, action.files) if isinstance(action, Edit) else ()
        return [patch for patch in patches if patch.lines]


def _versions(file: Row) -> tuple[int, int] | None:
    versions = file["from_version"] or 0, file["to_version"] or 0
    return versions if any(versions) else None


def _as_asked(edit: FileEdit) -> Patch:
    """Where in the file it happened is not known."""
    if edit.content is not None:
        return Patch(edit.path, [f"+{line}" for line in edit.content.splitlines()])
    lines = (line for each in edit.replacements for line in hunks(f"{each.old}\n", f"{each.new}\n"))
    return Patch(edit.path, ["@@" if line.startswith("@@") else line for line in lines])


def _within(patch: Patch, room: int, id: int) -> Diff:
    if has_secret_name(patch.path):
        return Diff(patch.path, [], "looks secret")
    return Diff(patch.path, *excerpt(patch.lines, room, f"`audit show {id}`"))
