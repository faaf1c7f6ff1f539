"""The addresses of the live pages."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode


def page(path: str, kept: Mapping[str, object] = {}, /, **changed: object) -> str:
    """A parameter that is changed to None is left out."""
    query = urlencode({name: value for name, value in {**kept, **changed}.items() if value not in (None, "")})
    return f"{path}?{query}" if query else path


def session(id: str, start: int | None = None) -> str:
    path = f"/sessions/{quote(id, safe='')}"
    return path if start is None else f"{path}?start={start}#step-{start}"


def call(id: int) -> str:
    return f"/calls/{id}"


def file(path: str, versions: tuple[int, int] | None = None) -> str:
    compared = dict(zip(("from", "to"), versions, strict=True)) if versions else {}
    return page(f"/files/{quote(path.removeprefix('/'), safe='/:')}", compared)
