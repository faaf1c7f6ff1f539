"""`[server]`."""

import re
from typing import Annotated, Literal

from msgspec import Meta

from audit.config.section import BadValue, Section
from audit.system.times import zone_named


class ServerSettings(Section, frozen=True):
    url: str | None = None
    ca: str | None = None
    cert: str | None = None
    key: str | None = None
    tls: Literal["verify", "verify-ca", "unverified", "off"] | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400)] = 40
    timezone: str | None = None
    ship_secret_files: bool = False
    live: bool | None = None  # by default, only under a system install

    def __post_init__(self) -> None:
        if self.key and not self.cert:
            raise BadValue("key", "name the certificate that it belongs to with `cert`")
        if self.timezone is not None and not _is_zone(self.timezone):
            raise BadValue("timezone", "this is no time zone; write one like Europe/Berlin or +02:00")


def _is_zone(name: str) -> bool:
    return bool(re.fullmatch(r"[+-](0\d|1[0-3]):[0-5]\d", name) or zone_named(name))
