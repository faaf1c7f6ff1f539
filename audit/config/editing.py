"""Changing `config.toml` for the user. Comments and layout stay."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from audit.config.loading import load, parse
from audit.system.home import Home
from storage.disk import rewrite

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


@contextmanager
def edited(home: Home) -> Iterator["TOMLDocument"]:
    """The file is written afterwards, if it has changed and is still valid."""
    import tomlkit

    path = home.config_file
    load(path)
    text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    yield document
    changed = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    if changed != text:
        parse(changed.encode(), path)
        rewrite(path, changed.encode())


def add_to_list(document: "TOMLDocument", section: str, key: str, value: str) -> None:
    if value not in document.get(section, {}).get(key, ()):
        document.setdefault(section, {}).setdefault(key, []).append(value)


def remove_from_list(document: "TOMLDocument", section: str, key: str, value: str) -> None:
    values = document.get(section, {}).get(key, [])
    while value in values:
        values.remove(value)


def switch_rules(document: "TOMLDocument", names: Iterable[str], *, on: bool) -> None:
    """`names` are groups or single rules."""
    for name in names:
        remove_from_list(document, "rules", "disable" if on else "enable", name)
        add_to_list(document, "rules", "enable" if on else "disable", name)
