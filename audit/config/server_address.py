"""Which server the user means."""

import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from msgspec.structs import replace

from audit.config.server import ServerSettings
from audit.system.home import Home
from storage.errors import Failure
from storage.event import login
from storage.server.address import Address, MysqlAddress, parse_url

_URL = "AUDIT_SERVER_URL"
_PARTS = ("CLAUDE_DB_HOST", "CLAUDE_DB_PORT", "CLAUDE_DB_USER", "CLAUDE_DB_PASSWORD", "CLAUDE_DB_NAME")


def server_address(home: Home, settings: ServerSettings, env: Mapping[str, str] = os.environ) -> Address | None:
    variables = _env_file(home.env_file) | {name: env[name] for name in (_URL, *_PARTS) if env.get(name)}
    address: Address
    if url := variables.get(_URL) or settings.url:
        address = parse_url(url.strip(), login())
    elif any(map(variables.get, _PARTS)):
        address = _from_parts(*map(variables.get, _PARTS))
    else:
        return None
    if isinstance(address, MysqlAddress):
        ca = home.config / Path(settings.ca).expanduser() if settings.ca else None
        address = replace(address, tls=settings.tls, ca=ca)
    return replace(address, timeout=settings.timeout)


def required_address(home: Home, settings: ServerSettings) -> Address:
    if address := server_address(home, settings):
        return address
    raise Failure(f"no server is configured; set {_URL}=mysql://user:password@host/database in {home.env_file}")


def address_for_cron(home: Home, settings: ServerSettings) -> Address:
    """A URL in this shell may well be an administrator's, but no part of cron's address may come from here."""
    required_address(home, settings)
    address = server_address(home, settings, env={})
    if not address or address != server_address(home, settings, {**os.environ, _URL: ""}):
        raise Failure(f"cron does not see this shell's variables for the server; set them in {home.env_file}")
    return address


def _env_file(path: Path) -> dict[str, str | None]:
    if not path.exists():
        return {}
    from dotenv.parser import parse_stream

    try:
        lines = list(parse_stream(StringIO(path.read_text(encoding="utf-8-sig"))))
    except UnicodeDecodeError as error:
        raise Failure(f"{path} is not UTF-8; save it as UTF-8") from error
    for line in lines:
        if line.error and any(name in line.original.string for name in (_URL, *_PARTS)):
            text, start = line.original  # with the blank lines before it
            number = start + text.removesuffix(text.lstrip()).count("\n")
            raise Failure(f"{path}, line {number}: this cannot be read; write NAME='value', with \\' for a quote in it")
    return {line.key: line.value for line in lines if line.key}


def _from_parts(
    host: str | None, port: str | None, user: str | None, password: str | None, database: str | None
) -> MysqlAddress:
    port = port or "3306"
    if not port.isdecimal() or int(port) > 0xFFFF:
        raise Failure("CLAUDE_DB_PORT is no port; write a number such as 3306")
    return MysqlAddress(host or "localhost", int(port), user or login(), password or "", database or "ki_dev")
