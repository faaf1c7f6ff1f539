"""The parts of Codex's session files that say what became of a call."""

import re
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from audit.assistants.lines import Count, Id
from storage.call_facts import Status

_EXIT_CODE = r'(?m)^(?:Process exited with code|Exit code:) (-?\d+)$|"metadata": ?\{"exit_code": ?(-?\d+)'
_REFUSALS = ("Command blocked by", "Tool call blocked by", "aborted by user", "unsupported call", "failed to parse")
_FAILURES = ("apply_patch verification failed", "exec_command failed", "write_stdin failed")


class Duration(Struct):
    secs: Count = 0
    nanos: Count = 0


class Item(Struct):
    type: str = ""
    id: Id = None
    status: str | None = None
    content: Any = None
    command: list[str] | str | None = None
    cwd: str | None = None
    aggregated_output: str | None = None
    exit_code: int | None = None
    duration: Duration | None = None
    changes: dict[str, dict[str, Any]] | None = None
    stdout: str | None = None
    stderr: str | None = None
    server: Id = None
    tool: Id = None
    arguments: Any = None
    result: Any = None
    error: Any = None

    @property
    def outcome(self) -> Status:
        has_not_run = self.type == "CommandExecution" and self.exit_code is None
        if self.status == "declined" or (has_not_run and self.status == "failed"):
            return "rejected"
        return "failed" if self.status == "failed" or self.exit_code else "completed"

    @property
    def output(self) -> Any:
        return self.aggregated_output or self.result or self.error or (self.stdout or "") + (self.stderr or "")

    @property
    def ms(self) -> int | None:
        return (self.duration.secs or 0) * 1000 + (self.duration.nanos or 0) // 10**6 if self.duration else None

    @property
    def folder(self) -> str | None:
        return self.cwd and (unquote(self.cwd.removeprefix("file://")) if self.cwd.startswith("file:") else self.cwd)


def outcome_in(output: str) -> Status:
    """Of a call that has no item, by what the model was told."""
    head = output.partition("\nOutput:\n")[0]
    if head.startswith(_REFUSALS) or re.match(r".{0,80}(Rejected\(|rejected by user)", head):
        return "rejected"
    code = re.search(_EXIT_CODE, head)
    return "failed" if head.startswith(_FAILURES) or (code and (code[1] or code[2]) != "0") else "completed"


def is_still_running(output: str) -> bool:
    return "\nProcess running with session ID " in output.partition("\nOutput:\n")[0]
