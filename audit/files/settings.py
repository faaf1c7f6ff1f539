"""`[backup]` and `[[permissions]]`."""

import os
import re

from audit.config.section import BadValue, Section, expand

MEGABYTE = 1_000_000
MAX_FILES, MAX_MB = 2000, 100  # of one call


class BackupSettings(Section, frozen=True):
    paths: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_mb: float = 10

    def __post_init__(self) -> None:
        if not 0 <= self.max_mb <= MAX_MB:
            raise BadValue("max_mb", f"write a number from 0 to {MAX_MB}, which is all that one call saves")


class PermissionRule(Section, frozen=True):
    """What it leaves out stays as it is."""

    path: str
    owner: str | int | None = None
    group: str | int | None = None
    file_mode: str | None = None
    dir_mode: str | None = None

    def __post_init__(self) -> None:
        if not os.path.isabs(expand(self.path)) or expand(self.path) == "/" or "*" in self.path:
            raise BadValue("path", "write the absolute path of one folder other than /, such as /var/www/shop")
        for key, mode, example in (("file_mode", self.file_mode, "644"), ("dir_mode", self.dir_mode, "755")):
            if mode is not None and not re.fullmatch("0?[0-7]{3,4}", mode):
                raise BadValue(key, f'write an octal mode such as "{example}"')
