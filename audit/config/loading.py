"""Reading `config.toml`, strictly for commands and forgivingly for hooks."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from msgspec.structs import replace

from audit.config.merging import InForce, merged
from audit.config.rules import RuleSettings
from audit.config.schema import WRITTEN, Config
from audit.system import machine
from audit.system.home import Home
from storage.disk import write_atomically
from storage.errors import Failure

KeyPath = tuple[str | int, ...]
# What only the layers above can find, such as a rule that does not exist: each key with its problem.
Mistakes = Callable[[Config], Iterable[tuple[KeyPath, str]]]

_DEFAULTS = Config()
_ROOTS_COPY = machine.STATE / "policy.last-good.toml"


def load(path: Path, mistakes: Mistakes | None = None) -> Config:
    return parse(_read(path), path, mistakes)


def load_in_force(home: Home, mistakes: Mistakes | None = None) -> Config:
    """The user's file under the machine's policy."""
    if policy := _policy():
        parse(policy, machine.POLICY, mistakes)
    return _in_force(_read(home.config_file), home.config_file, policy, mistakes).config


def load_policy() -> Config:
    """For shipping and alerts, which a mistake in the policy must not stop. Root keeps the last good one."""
    copy = _ROOTS_COPY
    try:
        policy = parse(data := _read(machine.POLICY), machine.POLICY)
    except Failure:
        if not copy.exists():
            raise
        return load(copy)
    with suppress(Failure, OSError):
        if machine.is_installed() and _read(copy) != data:
            write_atomically(copy, data, 0o644)
    return policy


def load_for_hooks(home: Home, mistakes: Mistakes) -> tuple[Config, str | None]:
    """The configuration to go on with, and what is wrong with a file, if anything is."""
    found, problem = _forgivingly(home, mistakes, keep=True)
    return found.config, problem


def load_anyhow(home: Home) -> Config:
    """For work that has nobody to tell of a mistake."""
    return _forgivingly(home, None, keep=False)[0].config


def ignored_keys(home: Home) -> str | None:
    """A sentence on what the machine's policy overrules in the user's file."""
    if keys := _forgivingly(home, None, keep=False)[0].ignored:
        return f"`{'`, `'.join(keys)}` in {home.config_file} would weaken {machine.POLICY}, and so is ignored"
    return None


def is_known_good(home: Home) -> bool:
    """Whether a hook has found no mistake in the files as they are now."""
    return all(_read(path) == _read(copy) for path, copy in _copies(home).items())


@lru_cache(maxsize=4)
def parse(data: bytes, path: Path, mistakes: Mistakes | None = None) -> Config:
    if not data:
        return _DEFAULTS
    from audit.config.document import Document  # with the TOML parser

    try:
        document = Document(data, path)
        rules = document.tables.get("rules")
        keys = [f"rules.{key}" for key in rules] if isinstance(rules, dict) else []
        config = document.convert(Config, {WRITTEN: [*document.tables, *keys]})
    except Failure:
        raise
    except Exception as error:  # hooks must go on whatever the file holds
        raise Failure(f"{path} holds a value that cannot be used ({error!r}); take back the last change") from error
    for place, problem in mistakes(config) if mistakes else ():
        raise document.failure(place, problem)
    return config


def _forgivingly(home: Home, mistakes: Mistakes | None, *, keep: bool) -> tuple[InForce, str | None]:
    """A mistake in one file takes nothing from the other."""
    problems = []

    def usable(path: Path, check: Callable[[bytes], object]) -> bytes:
        copy = _copies(home)[path]
        try:
            check(data := _read(path))
        except Failure as problem:
            copies = (_ROOTS_COPY, copy) if path == machine.POLICY else (copy,)
            for kept in filter(os.path.exists, copies):
                with suppress(Failure):
                    check(data := _read(kept))
                    problems.append(f"{problem} (the last good configuration is in force)")
                    return data
            problems.append(f"{problem} (the defaults are in force)")
            return b""
        with suppress(Failure, OSError):
            if keep and _read(copy) != data:
                write_atomically(copy, data)
        return data

    policy = usable(machine.POLICY, lambda data: parse(data, machine.POLICY)) if has_policy() else None
    try:
        parse(policy or b"", machine.POLICY, mistakes)
    except Failure as problem:
        problems.append(f"{problem} (the rest of it is in force)")
    users = usable(home.config_file, lambda data: _in_force(data, home.config_file, policy, mistakes))
    return _in_force(users, home.config_file, policy, mistakes), "; ".join(problems) or None


def _in_force(data: bytes, path: Path, policy: bytes | None, mistakes: Mistakes | None) -> InForce:
    if policy is None:
        return InForce(parse(data, path, mistakes))
    return _under_policy(data, path, policy, mistakes, machine.is_installed())


@lru_cache(maxsize=4)
def _under_policy(data: bytes, path: Path, policy: bytes, mistakes: Mistakes | None, root_ships: bool) -> InForce:
    """The user's file may name the policy's rules."""
    ours = parse(policy, machine.POLICY)
    merge = partial(merged, ours, root_ships=root_ships)

    def users_mistakes(users: Config) -> Iterable[tuple[KeyPath, str]]:
        named = replace(merge(users).config, rules=RuleSettings(enable=users.rules.enable), exception=())
        return mistakes(named) if mistakes else ()

    return merge(parse(data, path, users_mistakes))


def has_policy() -> bool:
    return os.access(machine.FOLDER, os.F_OK) and (machine.is_installed() or os.path.lexists(machine.POLICY))


def _policy() -> bytes | None:
    return _read(machine.POLICY) if has_policy() else None


@lru_cache(maxsize=2)
def _copies(home: Home) -> dict[Path, Path]:
    """The last good copy of each file."""
    return {home.config_file: home.data / "config.last-good.toml", machine.POLICY: home.data / "policy.last-good.toml"}


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        if os.access(path, os.F_OK, follow_symlinks=False):
            raise Failure(f"{path} links to {path.readlink()}, which is not there; mend or remove the link") from None
        return b""
    except OSError as error:
        raise Failure(f"{path} cannot be read ({error.strerror}); check its permissions") from error
