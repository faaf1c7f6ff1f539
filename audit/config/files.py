"""`[backup]` and `[[permissions]]`."""

import math
import os
import re
from functools import cache

from audit.config.section import BadValue, Section
from audit.model.paths import expand

MEGABYTE = 1_000_000
MAX_FILES, MAX_MB = 2000, 100  # of one call


class BackupSettings(Section, frozen=True):
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_mb: float = 10
    mirror_mb: float = 1000
    watch: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.max_mb <= MAX_MB:
            raise BadValue("max_mb", f"write a number from 0 to {MAX_MB}, which is all that one call saves")
        if not 0 <= self.mirror_mb < math.inf:
            raise BadValue("mirror_mb", "write a number of megabytes, or 0 for no mirrors")
        for path in self.watch:
            if not os.path.isabs(expand(path)) or not expand(path).strip("/") or "*" in path:
                raise BadValue("watch", f"`{path}` is no tree to watch; write one folder other than /, such as /etc")
        for path in self.paths:
            if expand(path).startswith(("$", "..", "~")) or expand(path) == ".":  # it would switch all versions off
                raise BadValue("paths", f"`{path}` matches no file; write a path such as /var/www or ~/src")


class PermissionRule(Section, frozen=True):
    """What it leaves out stays as it is."""

    path: str
    owner: str | int | None = None
    group: str | int | None = None
    file_mode: str | int | None = None
    dir_mode: str | int | None = None

    def __post_init__(self) -> None:
        if not os.path.isabs(expand(self.path)) or expand(self.path) == "/" or "*" in self.path:
            raise BadValue("path", "write the absolute path of one folder other than /, such as /var/www/shop")
        for key, mode, example in (("file_mode", self.file_mode, "644"), ("dir_mode", self.dir_mode, "755")):
            if mode is not None and mode_of(mode) is None:
                raise BadValue(key, f'write an octal mode in quotes, such as "{example}"')


@cache
def mode_of(setting: str | int) -> int | None:
    """TOML makes a plain number of both 644 and 0o644. It counts if just one reading gives a usable mode."""
    digits = re.fullmatch("(?:0o|0)?([0-7]{3,4})", str(setting).strip())
    readings = {int(digits[1], 8)} if digits else set()
    if isinstance(setting, int):
        readings = set(filter(_is_usable, readings | {setting}))
    return readings.pop() if len(readings) == 1 else None


def _is_usable(mode: int) -> bool:
    """The owner may read, rights shrink from owner to group to others, and who may write may read."""
    owner, group, others = rights = [mode >> shift & 7 for shift in (6, 3, 0)]
    is_ordered = owner & 4 and not (group & ~owner or others & ~group)
    return bool(0 < mode <= 0o7777 and is_ordered and all(each & 6 != 2 for each in rights))
