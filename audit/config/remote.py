"""`[remote]`."""

import re
from fnmatch import fnmatchcase

from audit.config.section import BadValue, Section


class RemoteSettings(Section, frozen=True):
    hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for host in self.hosts:
            if not host or re.search(r"[\s@/,]", host) or host.count(":") == 1:
                raise BadValue("hosts", f'`{host}` matches no host; write one name or glob each, such as "web*"')

    def lists(self, host: str) -> bool:
        return any(fnmatchcase(host.lower(), pattern.lower()) for pattern in self.hosts)
