"""Reading `config.toml`, strictly for commands and forgivingly for hooks."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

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
FORMER_POLICY = machine.STATE / "policy.former.toml"  # until the receivers that were taken out have heard of it


class Layers(NamedTuple):
    policy: Config
    own: Config
    ignored: tuple[str, ...]  # the user's keys
    mistake: str | None  # in the policy


class _Usable(NamedTuple):
    data: bytes | None  # None: the machine has no policy
    problem: str | None = None


def load(path: Path, mistakes: Mistakes | None = None) -> Config:
    return parse(_read(path), path, mistakes)


def load_in_force(home: Home, mistakes: Mistakes | None = None) -> Config:
    """The user's file under the machine's policy, whose mistakes stop only root, who can mend them."""
    policy = _usable_policy(home, mistakes, keep=False)
    if policy.problem and not os.geteuid():
        raise Failure(policy.problem)
    return _in_force(_read(home.config_file), home.config_file, policy.data, mistakes).config


def load_policy() -> Config:
    """For shipping and alerts, which a mistake in the policy must not stop. Root keeps the last good one."""
    try:
        policy = parse(data := _read(machine.POLICY), machine.POLICY)
    except Failure:
        if not _ROOTS_COPY.exists():
            raise
        return load(_ROOTS_COPY)
    with suppress(Failure, OSError):
        if machine.is_installed() and (before := _read(_ROOTS_COPY)) != data:
            if not FORMER_POLICY.exists() and _had_other_receivers(before, policy):
                write_atomically(FORMER_POLICY, before)
            write_atomically(_ROOTS_COPY, data, 0o644)
    return policy


def load_for_hooks(home: Home, mistakes: Mistakes) -> tuple[Config, str | None]:
    """The configuration to go on with, and what is wrong with a file, if anything is."""
    found, policy, users = _forgivingly(home, mistakes, keep=True)
    return found.config, "; ".join(filter(None, (policy.problem, users.problem))) or None


def load_anyhow(home: Home) -> Config:
    """For work that has nobody to tell of a mistake."""
    found, _, _ = _forgivingly(home, None, keep=False)
    return found.config


def layers(home: Home, mistakes: Mistakes | None = None) -> Layers:
    found, policy, users = _forgivingly(home, mistakes, keep=False)
    ours, theirs = parse(policy.data or b"", machine.POLICY), parse(users.data or b"", home.config_file)
    return Layers(ours, theirs, found.ignored, policy.problem)


def ignored_keys(home: Home) -> str | None:
    """A sentence on what the machine's policy overrules in the user's file."""
    if keys := layers(home).ignored:
        return f"what would weaken {machine.POLICY} is ignored in {home.config_file}: `{'`, `'.join(keys)}`"
    return None


def is_known_good(home: Home) -> bool:
    """Whether a hook has found no mistake in the files as they are now."""
    try:
        return all(_read(path) == _read(copy) for path, copy in _copies(home).items())
    except Failure:
        return False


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


def _had_other_receivers(before: bytes, policy: Config) -> bool:
    try:
        return any(each not in policy.notify for each in parse(before, _ROOTS_COPY).notify)
    except Failure:
        return False


def _forgivingly(home: Home, mistakes: Mistakes | None, *, keep: bool) -> tuple[InForce, _Usable, _Usable]:
    """With the policy and the user's file. A mistake in one takes nothing from the other."""
    policy = _usable_policy(home, mistakes, keep=keep)
    in_force = partial(_in_force, path=home.config_file, policy=policy.data, mistakes=mistakes)
    users = _usable(home, home.config_file, in_force, keep=keep)
    return in_force(users.data or b""), policy, users


def _usable_policy(home: Home, mistakes: Mistakes | None, *, keep: bool) -> _Usable:
    if not has_policy():
        return _Usable(None)
    policy = _usable(home, machine.POLICY, lambda data: parse(data, machine.POLICY), keep=keep)
    try:
        parse(policy.data or b"", machine.POLICY, mistakes)
    except Failure as problem:
        return _Usable(policy.data, policy.problem or f"{problem} (the rest of it is in force)")
    return policy


def _usable(home: Home, path: Path, check: Callable[[bytes], object], *, keep: bool) -> _Usable:
    """The file, or else its last good copy."""
    copy = _copies(home)[path]
    try:
        check(data := _read(path))
    except Failure as problem:
        copies = (_ROOTS_COPY, copy) if path == machine.POLICY else (copy,)
        for kept in filter(os.path.exists, copies):
            with suppress(Failure):
                check(data := _read(kept))
                return _Usable(data, f"{problem} (the last good configuration is in force)")
        return _Usable(b"", f"{problem} (the defaults are in force)")
    with suppress(Failure, OSError):
        if keep and _read(copy) != data:
            write_atomically(copy, data)
    return _Usable(data)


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
        if path == machine.POLICY and machine.is_installed():
            raise Failure(f"{path} is missing; put it back, or an empty file to do without a policy") from None
        return b""
    except OSError as error:
        raise Failure(f"{path} cannot be read ({error.strerror}); check its permissions") from error
