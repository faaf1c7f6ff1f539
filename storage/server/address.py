"""Where a server is, and how it is reached."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, quote, unquote

from msgspec import Struct

from storage.errors import Failure

Tls = Literal["verify", "verify-ca", "unverified", "off"]

Purpose = Literal["read", "write", "migrate"]
URL_FORMS = "mysql://user:password@host/database or sqlite:///path"

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# The password runs to the last `@`, so that it may hold `@`, `/`, `#` and `?` as they are typed.
_MYSQL_URL = r"""(?xs) (?:mysql|mariadb) (?:\+\w+)? :// (?: (?P<user>[^:]*) (?: : (?P<password>.*) )? @ )?
    (?: \[ (?P<ipv6>[^]]+) ] | (?P<host>[^:/@]*) ) (?: : (?P<port>\d{1,5}) )?
    / (?P<database>[^?/@]+) (?: \? (?P<options>[^@]*) )?"""


class SqliteAddress(Struct, frozen=True):
    path: Path
    timeout: float = 40

    def __str__(self) -> str:
        return f"sqlite:///{self.path}"


class MysqlAddress(Struct, frozen=True):
    host: str  # or the path of a Unix socket
    port: int
    user: str
    password: str
    database: str
    timeout: float = 40
    tls: Tls | None = None
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    def __str__(self) -> str:
        return self.url(with_password=False)

    def url(self, *, with_password: bool) -> str:
        account = f"{self.user}:{quote(self.password)}" if with_password else self.user
        host = f"[{self.host}]" if ":" in self.host else self.host
        place = f"/{self.database}?unix_socket={host}" if self.socket else f"{host}:{self.port}/{self.database}"
        return f"mysql://{account}@{place}"

    __repr__ = __str__

    @property
    def socket(self) -> str | None:
        return self.host if self.host.startswith("/") else None

    @property
    def encryption(self) -> Tls:
        """What stays on this machine needs none, unless the user asks for it."""
        stays_here = self.socket or (self.host.lower() in _THIS_MACHINE and not (self.ca or self.cert))
        return self.tls or ("off" if stays_here else "verify")


Address = SqliteAddress | MysqlAddress


def parse_url(url: str, login: str) -> Address:
    """No message quotes the URL: in one that cannot be read, any part may be the password."""
    if path := re.fullmatch(r"sqlite:///(.+)", url):
        if "/" not in path[1] or path[1].startswith("."):
            raise Failure("cron and hooks run in other folders; give the server's whole path, as in sqlite:///srv/a.db")
        return SqliteAddress(Path("/", Path(path[1]).expanduser()))
    if not (parts := re.fullmatch(_MYSQL_URL, url)) or int(parts["port"] or 0) > 0xFFFF:
        raise Failure(f"the server's URL cannot be read; write {URL_FORMS}")
    options = dict(parse_qsl(parts["options"] or ""))
    if options.keys() - {"unix_socket", "charset"}:
        raise Failure("the server's URL takes no option but unix_socket; set TLS with `ca` and `tls` in [server]")
    return MysqlAddress(
        host=options.get("unix_socket") or parts["ipv6"] or unquote(parts["host"]) or "localhost",
        port=int(parts["port"] or 3306),
        user=unquote(parts["user"] or login),
        password=unquote(parts["password"] or ""),
        database=unquote(parts["database"]),
    )
