"""`[server]`."""

from audit.config.section import Section


class ServerSettings(Section, frozen=True):
    url: str | None = None
