"""The guard's sections, and the users' own rules."""

import re
from typing import Literal, Self

from audit.config.section import BadValue, Section, check_pattern
from audit.model.patterns import linear_pattern
from audit.system.times import zone_named

Globs = str | tuple[str, ...]

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def as_tuple(globs: Globs) -> tuple[str, ...]:
    """A setting that takes a list takes a single text too."""
    return (globs,) if isinstance(globs, str) else globs


class TimeOfDay(str):
    """As `02:00`, however it was written."""

    @classmethod
    def from_toml(cls, value: object) -> Self:
        found = re.fullmatch(r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])(:00)?", str(value))
        if not found:
            raise ValueError(f'`{value}` is no time of day; write one like "02:00"')
        return cls(f"{found[1]:0>2}:{found[2]}")


def _check_hosts(hosts: Globs) -> None:
    if any("@" in host for host in as_tuple(hosts)):
        raise BadValue("host", "write the host without its user")


class CallPattern(Section, frozen=True, kw_only=True):
    """Names calls. Every key that is given must match; in a glob, `|` separates alternatives."""

    tool: Globs = ()
    program: Globs = ()
    subcommand: str = ""  # the first operands, separated by spaces
    args: Globs = ()  # each matches some argument
    unless: Globs = ()  # none matches any argument
    host: Globs = ()
    path: Globs = ()
    field: str = "command"
    pattern: str = ""

    def __post_init__(self) -> None:
        if not (self.tool or self.path or self.pattern or self.is_about_commands):
            raise BadValue("program", "this would match every call; name a `program`, `tool`, `path` or `pattern`")
        for program in as_tuple(self.program):
            if " " in program.strip():
                raise BadValue("program", "this is one program's name; put what follows it into `args`")
        _check_hosts(self.host)
        if self.pattern:
            check_pattern("pattern", self.pattern)

    @property
    def is_about_commands(self) -> bool:
        return bool(self.program or self.subcommand or self.args or self.host)


class UserRule(CallPattern, frozen=True, kw_only=True):
    id: str
    action: Literal["deny", "ask", "warn", "rewrite"]
    message: str = ""
    replacement: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"[\w.:-]{1,64}", self.id):
            raise BadValue("id", "write a short name of letters, digits and hyphens, such as `no-prod-restart`")
        if self.action == "rewrite" and (self.replacement is None or not self.pattern):
            raise BadValue("action", "a rewrite needs the `pattern` to look for and its `replacement`")
        if self.action != "rewrite" and self.replacement is not None:
            raise BadValue("replacement", 'this needs `action = "rewrite"`')
        for group in re.findall(r"\\(\d+)|\\.", self.replacement or ""):
            if group and int(group) > linear_pattern(self.pattern).groups:
                raise BadValue("replacement", f"the pattern has no group {group}; put one in parentheses")


class RuleException(Section, frozen=True):
    rule: str
    host: Globs = ()
    cwd: Globs = ()
    args: Globs = ()
    script: Globs = ()

    def __post_init__(self) -> None:
        _check_hosts(self.host)


class DeclaredTool(Section, frozen=True):
    """`command`, `sql`, `writes` and `host_field` name fields of its input."""

    name: Globs
    command: str = ""
    sql: str = ""
    writes: Globs = ()
    host: str = ""
    host_field: str = ""

    def __post_init__(self) -> None:
        if (self.host or self.host_field) and not self.command:
            raise BadValue("command", "a host is where a command runs; name the field that holds the command")


class BackupWindow(Section, frozen=True):
    start: TimeOfDay = TimeOfDay("02:00")
    end: TimeOfDay = TimeOfDay("04:00")
    timezone: str = "Europe/Berlin"
    days: Globs = DAYS  # on which it starts

    def __post_init__(self) -> None:
        if self.start == "24:00":
            raise BadValue("start", 'a day starts at "00:00"')
        if self.start == self.end:
            raise BadValue("end", 'the window is empty; for a whole day write "00:00" and "24:00"')
        for day in as_tuple(self.days) or ("",):
            if len(day) < 2 or not any(name.startswith(day.lower()) for name in DAYS):
                raise BadValue("days", f'`{day}` is no day of the week; write a list like ["sat", "sun"]')
        if not zone_named(self.timezone):
            raise BadValue("timezone", f"`{self.timezone}` is no time zone; write one like Europe/Berlin")


class SelfProtectionSettings(Section, frozen=True):
    paths: Globs = ()

    def __post_init__(self) -> None:
        if any(path.startswith("$") for path in as_tuple(self.paths)):
            raise BadValue("paths", "variables are not expanded; write a full path, or one that starts with `~`")


class HandoverSettings(Section, frozen=True):
    dir: str = "~/scripts/manual"
    message: str = ""
    template: str = ""

    def __post_init__(self) -> None:
        if not self.dir.startswith(("/", "~")):
            raise BadValue("dir", "write a full path, or one that starts with `~`")
