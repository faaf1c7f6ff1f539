"""Where a secret is still readable once the journal's texts have lost it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from audit.app.opening import configuration
from audit.assistants.registry import ASSISTANTS
from audit.files.mirror.shelf import Shelf
from audit.model.paths import expand
from audit.redact.known import KnownValues
from audit.system.home import Home
from storage.reader import Reader
from storage.reads.verdicts import handovers

_BYTES_AT_ONCE = 1 << 20


class Remnant(NamedTuple):
    place: str
    remedy: str


def in_our_files(home: Home, reader: Reader, secret: KnownValues) -> Iterator[Remnant]:
    """Those beside the journal, and the hand-over scripts, also where their folder was another."""
    scripts = {*Path(expand(configuration(home).handover.dir)).glob("*"), *map(Path, handovers(reader))}
    for path in _holding(scripts, secret):
        yield Remnant(f"the hand-over script {path.name}", f"rm {quote(str(path))}")
    settings = (home.config_file, home.env_file)
    for path in _holding(settings, secret):
        yield Remnant(f"your {path.name}", f"$EDITOR {quote(str(path))}")
    for path in _holding(_beside_the_journal(home) - set(settings), secret):
        yield Remnant(f"{path.name} in the data folder", f"rm {quote(str(path))}")
    if Shelf(home).files():
        yield Remnant("perhaps a mirror that is in use", "audit forget --secret, once the assistants are idle")


def transcripts_with(secret: KnownValues) -> list[Path]:
    found = {Path(path) for assistant in ASSISTANTS.values() for path in assistant.transcripts.found_in(None)}
    return _holding(found, secret)


def _beside_the_journal(home: Home) -> set[Path]:
    paths = {*home.data.glob("*"), *home.data.glob("spool/*")}
    return {path for path in paths if not path.name.startswith(home.journal.name)}


def _holding(paths: Iterable[Path], secret: KnownValues) -> list[Path]:
    return [path for path in sorted(paths) if path.is_file() and _holds(path, secret)]


def _holds(path: Path, secret: KnownValues) -> bool:
    """One that cannot be read is named too, since nobody can say that it is clean."""
    with suppress(PermissionError), path.open("rb") as file:
        return any(secret.spans(b"".join(lines)) for lines in iter(lambda: file.readlines(_BYTES_AT_ONCE), []))
    return True
