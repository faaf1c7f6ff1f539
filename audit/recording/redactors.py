"""This machine's redactor, and the secrets that it learns from the surroundings of a call."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from audit.config.redact import RedactSettings
from audit.config.schema import Config
from audit.recording.screens import screen_for
from audit.redact.detector import encoded
from audit.redact.file_names import SECRET_FOLDERS, has_secret_name
from audit.redact.known import KnownValues
from audit.redact.names import Secrecy
from audit.redact.redactor import Redactor
from audit.redact.values import looks_random
from audit.system.home import Home
from audit.system.text_files import read_text

_MAX_FILES, _MAX_FILE_BYTES = 50, 200_000  # each file is looked at on every hook call


def redactor_for(home: Home, config: Config) -> Redactor:
    """With all that any process has learnt so far."""
    redactor = _redactor(home, config.redact)
    redactor.known.refresh()
    return redactor


def learn_surroundings(redactor: Redactor, project: str, env: Mapping[str, str]) -> None:
    """The variables with a secret's name, and the secret files at the top of the project."""
    secrecy = redactor.names.secrecy
    _learn_variables(redactor, tuple(pair for pair in env.items() if secrecy(pair[0]) or "://" in pair[1]))
    for path in _secret_files(project, _stamp(project)):
        learn_file(redactor, path)


def learn_file(redactor: Redactor, path: str) -> None:
    """A secret one."""
    _learn_file(redactor, path, _stamp(path))


@lru_cache(maxsize=2)
def _redactor(home: Home, settings: RedactSettings) -> Redactor:
    return Redactor(settings.keys, settings.patterns, KnownValues(home.known_values))


def _stamp(path: str) -> tuple[int, ...] | None:
    """What is cached with it is worked out again once the file or folder changes."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


@lru_cache(maxsize=16)
def _learn_variables(redactor: Redactor, variables: tuple[tuple[str, str], ...]) -> None:
    secrets = []
    for name, text in variables:
        value, secrecy = encoded(text), redactor.names.secrecy(name)
        secrets += redactor.found_in(value)
        is_secret = secrecy >= Secrecy.LIKELY or (secrecy and looks_random(value))
        if is_secret and not (text.startswith("/") and os.path.exists(text)):
            secrets.append(value)
    redactor.learn(secrets)


@lru_cache(maxsize=16)
def _secret_files(project: str, _stamp: object) -> list[str]:
    return list(islice(_listed(project), _MAX_FILES))


def _listed(project: str) -> Iterator[str]:
    with suppress(OSError, ValueError):
        names = sorted(os.listdir(project))
        yield from (f"{project}/{name}" for name in names if has_secret_name(name))
        for name in SECRET_FOLDERS.intersection(names):
            for folder, _, files in islice(os.walk(f"{project}/{name}"), _MAX_FILES):
                yield from (f"{folder}/{file}" for file in sorted(files))


@lru_cache(maxsize=512)
def _learn_file(redactor: Redactor, path: str, _stamp: object) -> None:
    text = read_text(path, _MAX_FILE_BYTES)
    if text and "\0" not in text:
        redactor.learn(screen_for([path]).secrets_in(text, redactor))
