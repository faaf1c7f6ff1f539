"""Which server the user means."""

import os
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from msgspec.structs import replace

from audit.config.loading import load_policy
from audit.config.server import ServerSettings
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure
from storage.event import login
from storage.server.address import Address, MysqlAddress, parse_url

URL_VARIABLE = "AUDIT_SERVER_URL"
_PARTS = ("CLAUDE_DB_HOST", "CLAUDE_DB_PORT", "CLAUDE_DB_USER", "CLAUDE_DB_PASSWORD", "CLAUDE_DB_NAME")


def server_address(home: Home, settings: ServerSettings, env: Mapping[str, str] = os.environ) -> Address | None:
    """Root's is the machine's, under a system install."""
    variables = env_file(home.env_file) | (machines_variables() if machine.is_its_root() else {})
    variables |= {name: env[name] for name in (URL_VARIABLE, *_PARTS) if env.get(name)}
    is_policys = machine.is_installed() or "server" in load_policy().written
    return _address(variables, settings, machine.FOLDER if is_policys else home.config)


def machines_address(settings: ServerSettings) -> Address | None:
    """That of root's job."""
    if settings.url and getattr(parse_url(settings.url, login()), "password", None):
        raise Failure(f"every user can read the password in {machine.POLICY}; move the URL to {machine.ENV_FILE}")
    return _address(machines_variables(), settings, machine.FOLDER)


def machines_variables() -> dict[str, str | None]:
    return env_file(machine.ENV_FILE)


def _address(variables: Mapping[str, str | None], settings: ServerSettings, folder: Path) -> Address | None:
    address: Address
    if url := variables.get(URL_VARIABLE) or settings.url:
        address = parse_url(url.strip(), login())
    elif any(map(variables.get, _PARTS)):
        address = _from_parts(*map(variables.get, _PARTS))
    else:
        return None
    if isinstance(address, MysqlAddress):
        named = {"ca": settings.ca, "cert": settings.cert, "key": settings.key}
        files = {key: folder / Path(path).expanduser() for key, path in named.items() if path}
        address = replace(address, tls=settings.tls, **files)
    return replace(address, timeout=settings.timeout)


def required_address(home: Home, settings: ServerSettings) -> Address:
    if address := server_address(home, settings):
        return address
    if machine.is_left_to_root():
        raise Failure(f"root's job ships this journal; to read the server, set {URL_VARIABLE} to an account of yours")
    path = machine.ENV_FILE if machine.is_installed() else home.env_file
    raise Failure(f"no server is configured; set {URL_VARIABLE}=mysql://user:password@host/database in {path}")


def address_for_cron(home: Home, settings: ServerSettings) -> Address:
    """A URL in this shell may well be an administrator's, but no part of cron's address may come from here."""
    required_address(home, settings)
    address = server_address(home, settings, env={})
    if not address or address != server_address(home, settings, {**os.environ, URL_VARIABLE: ""}):
        raise Failure(f"cron does not see this shell's variables for the server; set them in {home.env_file}")
    return address


def env_file(path: Path) -> dict[str, str | None]:
    if not path.exists():
        return {}
    from dotenv.parser import parse_stream

    try:
        lines = list(parse_stream(StringIO(path.read_text(encoding="utf-8-sig"))))
    except UnicodeDecodeError as error:
        raise Failure(f"{path} is not UTF-8; save it as UTF-8") from error
    for line in lines:
        if line.error and any(name in line.original.string for name in (URL_VARIABLE, *_PARTS)):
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
