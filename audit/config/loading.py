"""Reading `config.toml`, strictly for commands and forgivingly for hooks."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from audit.config.schema import WRITTEN, Config
from audit.system.home import Home
from storage.disk import write_atomically
from storage.errors import Failure

KeyPath = tuple[str | int, ...]
# What only the layers above can find, such as a rule that does not exist: each key with its problem.
Mistakes = Callable[[Config], Iterable[tuple[KeyPath, str]]]

_DEFAULTS = Config()


def load(path: Path, mistakes: Mistakes | None = None) -> Config:
    return parse(_read(path), path, mistakes)


def load_for_hooks(home: Home, mistakes: Mistakes) -> tuple[Config, str | None]:
    """The configuration to go on with, and what is wrong with the file, if anything is."""
    try:
        data = _read(home.config_file)
        config = parse(data, home.config_file, mistakes)
    except Failure as problem:
        if last_good := _last_good(home):
            return last_good, f"{problem} (the last good configuration is in force)"
        return _DEFAULTS, f"{problem} (the defaults are in force)"
    with suppress(Failure, OSError):
        if _read(_last_good_path(home)) != data:
            write_atomically(_last_good_path(home), data)
    return config, None


def load_anyhow(home: Home) -> Config:
    """For work that has nobody to tell of a mistake."""
    try:
        return load(home.config_file)
    except Failure:
        return _last_good(home) or _DEFAULTS


def is_known_good(home: Home) -> bool:
    """Whether a hook has found no mistake in the file as it is now."""
    return _read(home.config_file) == _read(_last_good_path(home))


@lru_cache(maxsize=4)
def parse(data: bytes, path: Path, mistakes: Mistakes | None = None) -> Config:
    if not data:
        return _DEFAULTS
    from audit.config.document import Document  # with the TOML parser

    try:
        document = Document(data, path)
        config = document.convert(Config, {WRITTEN: list(document.tables)})
    except Failure:
        raise
    except Exception as error:  # hooks must go on whatever the file holds
        raise Failure(f"{path} holds a value that cannot be used ({error!r}); take back the last change") from error
    for keys, problem in mistakes(config) if mistakes else ():
        raise document.failure(keys, problem)
    return config


def _last_good(home: Home) -> Config | None:
    with suppress(Failure):
        if _last_good_path(home).exists():
            return load(_last_good_path(home))
    return None


def _last_good_path(home: Home) -> Path:
    return home.data / "config.last-good.toml"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        if path.is_symlink():
            raise Failure(f"{path} links to {path.readlink()}, which is not there; mend or remove the link") from None
        return b""
    except OSError as error:
        raise Failure(f"{path} cannot be read ({error.strerror}); check its permissions") from error
