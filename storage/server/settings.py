"""The table `audit_settings`."""

from contextlib import suppress

from storage.server.connection import Server
from storage.server.errors import Refused


def get(server: Server, name: str) -> str | None:
    value: str | None = server.value("SELECT value FROM audit_settings WHERE name = :name", {"name": name})
    return value


def put(server: Server, name: str, value: str) -> None:
    if not server.update("audit_settings", {"value": value}, {"name": name}):
        with suppress(Refused):  # another machine was quicker
            server.insert("audit_settings", ("name", "value"), [(name, value)])
