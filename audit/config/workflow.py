"""The sections of the workflow rules."""

from typing import Annotated, Literal

from msgspec import Meta

from audit.config.guard import CallPattern, as_tuple
from audit.config.section import BadValue, Section, check_pattern, suggestion
from audit.model.paths import expand

STOP = "Stop"

Reach = Literal["all", "project", "session"]
Name = Annotated[str, Meta(min_length=1)]
Gigabytes = Annotated[float, Meta(ge=0)]


class Requirement(Section, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[\w.:-]{1,64}$")]
    before: CallPattern | str  # the call that is held back, or "Stop"
    needs: CallPattern | tuple[CallPattern, ...]  # the earlier call; of several, any one will do
    equal: tuple[Name, ...] | dict[Name, Name] = ()  # input fields; as a table, this call's name = the earlier one's
    scope: Reach = "all"
    since_change: bool = False
    unless_output: str | None = None
    action: Literal["deny", "ask", "warn"] = "deny"
    message: str = ""

    def __post_init__(self) -> None:
        if isinstance(self.before, str) and self.before != STOP:
            raise BadValue("before", 'write "Stop", or a call such as { program = "git", args = ["push"] }')
        if not self.needs:
            raise BadValue("needs", 'name the earlier call, such as { program = "pytest" }')
        if self.before == STOP and self.equal:
            raise BadValue("equal", "a Stop has no fields to compare; remove this key")
        if self.before == STOP and self.action == "ask":
            raise BadValue("action", 'nobody can be asked at a Stop; write "deny" or "warn"')
        if self.unless_output is not None:
            check_pattern("unless_output", self.unless_output)

    @property
    def needed(self) -> tuple[CallPattern, ...]:
        return self.needs if isinstance(self.needs, tuple) else (self.needs,)

    @property
    def fields(self) -> dict[str, str]:
        return self.equal if isinstance(self.equal, dict) else {name: name for name in self.equal}

    def held_back(self) -> str:
        return "stopping" if isinstance(self.before, str) else _named(self.before)

    def needed_calls(self) -> str:
        return " or ".join(map(_named, self.needed))

    def wanted(self) -> str:
        same = f" with the same {' and '.join(self.fields)}" if self.equal else ""
        where = "" if self.scope == "all" else f" in this {self.scope}"
        when = " since the last file change" if self.since_change else ""
        return f"a successful {self.needed_calls()}{same}{where}{when}"

    def summary(self) -> str:
        return f"{self.held_back()} without {self.wanted()}"


class TaskCompletionSettings(Section, frozen=True):
    check_server: bool = True


class DirectDbSettings(Section, frozen=True):
    clients: tuple[Name, ...] = ("mysql", "mariadb")
    tool: Name = "db_select"
    task_tables: tuple[Name, ...] = ("tasks", "task_*")
    task_tools: tuple[Name, ...] = ("tasks_create", "tasks_status", "tasks_result")


class LoopSettings(Section, frozen=True):
    failures: Annotated[int, Meta(ge=2, le=100)] = 3


class DeliveryGateSettings(Section, frozen=True):
    disk_warn_gb: Gigabytes = 50
    disk_block_gb: Gigabytes = 15
    excuses: tuple[Name, ...] | None = None  # None: the built-in phrases
    complex_edits: Annotated[int, Meta(ge=1)] = 3
    memory_dir: Name | None = None
    libraries: tuple[Name, ...] = (
        "growth-log/",
        "decisions/log.md",
        "output-index.md",
        "ratings-tracker.md",
        "tooling_capabilities.md",
    )
    max_stale: Annotated[int, Meta(ge=0)] = 2
    required: tuple[Name, ...] | None = None  # None: growth-log, if that is one of the libraries

    def __post_init__(self) -> None:
        for pattern in self.excuses or ():
            check_pattern("excuses", pattern)
        known = set(map(expand, self.libraries))
        for name in self.required or ():
            if expand(name) not in known:
                raise BadValue("required", f"`{name}` is not one of `libraries`; {suggestion(name, known)}")

    def is_required(self, library: str) -> bool:
        required = ("growth-log",) if self.required is None else self.required
        return expand(library) in map(expand, required)


def _named(call: CallPattern) -> str:
    words = ["|".join(as_tuple(call.program or call.tool)), call.subcommand, *as_tuple(call.args)]
    details = {"on {}": call.host, "in {}": call.path, f"whose {call.field} matches {{}}": call.pattern}
    name = f"`{' '.join(filter(None, words))}`" if any(words) else "call"
    return " ".join(
        [name, *(form.replace("{}", "|".join(as_tuple(value))) for form, value in details.items() if value)]
    )
