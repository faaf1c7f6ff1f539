"""Reading `config.toml`, strictly for commands and forgivingly for hooks."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from audit.config.schema import WRITTEN, Config
from audit.home import Home
from storage.disk import write_atomically
from storage.errors import Failure

_DEFAULTS = Config()


def load(path: Path) -> Config:
    return parse(_read(path), path)


def load_for_hooks(home: Home) -> tuple[Config, str | None]:
    """The configuration to go on with, and what is wrong with the file, if anything is."""
    last_good = home.data / "config.last-good.toml"
    try:
        data = _read(home.config_file)
        config = parse(data, home.config_file)
    except Failure as problem:
        with suppress(Failure):
            if last_good.exists():
                return load(last_good), f"{problem} (the last good configuration is in force)"
        return _DEFAULTS, f"{problem} (the defaults are in force)"
    with suppress(Failure, OSError):
        if _read(last_good) != data:
            write_atomically(last_good, data)
    return config, None


@lru_cache(maxsize=4)
def parse(data: bytes, path: Path) -> Config:
    if not data:
        return _DEFAULTS
    from audit.config.document import Document

    try:
        document = Document(data, path)
        config = document.convert(Config, {WRITTEN: list(document.tables)})
    except Failure:
        raise
    except Exception as error:  # hooks must go on whatever the file holds
        raise Failure(f"{path} holds a value that cannot be used ({error!r}); take back the last change") from error
    for key, problem in config.policy.unknown_names():
        raise document.failure(("rules", key), problem)
    for number, exception in enumerate(config.exception):
        if unknown := config.policy.unknown(exception.rule):
            raise document.failure(("exception", number, "rule"), unknown)
    return config


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        if path.is_symlink():
            raise Failure(f"{path} links to {path.readlink()}, which is not there; mend or remove the link") from None
        return b""
    except OSError as error:
        raise Failure(f"{path} cannot be read ({error.strerror}); check its permissions") from error
