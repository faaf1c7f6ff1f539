"""Reading `config.toml`, strictly for commands and forgivingly for hooks."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from audit.config.last_good import ROOTS_COPY, Usable, read, usable
from audit.config.rules import RuleSettings
from audit.config.schema import WRITTEN, Config, InForce
from audit.system import machine
from audit.system.home import Home
from storage.disk import write_atomically
from storage.errors import Failure

KeyPath = tuple[str | int, ...]
# What only the layers above can find, such as a rule that does not exist: each key with its problem.
Mistakes = Callable[[Config], Iterable[tuple[KeyPath, str]]]

_DEFAULTS = Config()
FORMER_POLICY = machine.STATE / "policy.former.toml"  # until the receivers that were taken out have heard of it


class Layers(NamedTuple):
    policy: Config
    own: Config
    ignored: tuple[str, ...]  # the user's keys
    mistake: str | None  # in the policy


class _Loaded(Struct):
    in_force: InForce
    policy: Usable | None  # None: the machine has none
    own: Usable


def load(path: Path, mistakes: Mistakes | None = None) -> Config:
    return parse(read(path), path, mistakes)


def load_in_force(home: Home, mistakes: Mistakes | None = None) -> Config:
    """The user's file under the machine's policy, whose mistakes stop only root, who can mend them."""
    policy = _usable_policy(home, mistakes, keep=False)
    if policy and policy.problem and not os.geteuid():
        raise Failure(policy.problem)
    return _in_force(read(home.config_file), home.config_file, policy, mistakes).config


def load_policy() -> Config:
    """For shipping and alerts, which a mistake in the policy must not stop. Root keeps the last good one."""
    try:
        data = read(machine.POLICY)
        policy = parse(data, machine.POLICY)
    except Failure:
        if not ROOTS_COPY.exists():
            raise
        return load(ROOTS_COPY)
    with suppress(Failure, OSError):
        if machine.is_installed() and (before := read(ROOTS_COPY)) != data:
            if not FORMER_POLICY.exists() and _had_other_receivers(before, policy):
                write_atomically(FORMER_POLICY, before)
            write_atomically(ROOTS_COPY, data, 0o644)
    return policy


def load_for_hooks(home: Home, mistakes: Mistakes) -> tuple[Config, str | None]:
    """The configuration to go on with, and what is wrong with a file, if anything is."""
    loaded = _forgivingly(home, mistakes, keep=True)
    problems = [file.problem for file in (loaded.policy, loaded.own) if file and file.problem]
    return loaded.in_force.config, "; ".join(problems) or None


def load_anyhow(home: Home) -> Config:
    """For work that has nobody to tell of a mistake."""
    return _forgivingly(home, None, keep=False).in_force.config


def layers(home: Home, mistakes: Mistakes | None = None) -> Layers:
    loaded = _forgivingly(home, mistakes, keep=False)
    policy = loaded.policy or Usable(b"")
    own = parse(loaded.own.data, home.config_file)
    return Layers(parse(policy.data, machine.POLICY), own, loaded.in_force.ignored, policy.problem)


def ignored_keys(home: Home) -> str | None:
    """A sentence on what the machine's policy overrules in the user's file."""
    if keys := layers(home).ignored:
        return f"what would weaken {machine.POLICY} is ignored in {home.config_file}: `{'`, `'.join(keys)}`"
    return None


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
    if mistakes and (first := next(iter(mistakes(config)), None)):
        raise document.failure(*first)
    return config


def _had_other_receivers(before: bytes, policy: Config) -> bool:
    try:
        return any(each not in policy.notify for each in parse(before, ROOTS_COPY).notify)
    except Failure:
        return False


def _forgivingly(home: Home, mistakes: Mistakes | None, *, keep: bool) -> _Loaded:
    """A mistake in one file takes nothing from the other."""
    policy = _usable_policy(home, mistakes, keep=keep)
    in_force = partial(_in_force, path=home.config_file, policy=policy, mistakes=mistakes)
    own = usable(home, home.config_file, in_force, keep=keep)
    return _Loaded(in_force(own.data), policy, own)


def _usable_policy(home: Home, mistakes: Mistakes | None, *, keep: bool) -> Usable | None:
    if not has_policy():
        return None
    policy = usable(home, machine.POLICY, lambda data: parse(data, machine.POLICY), keep=keep)
    try:
        parse(policy.data, machine.POLICY, mistakes)
    except Failure as problem:
        return Usable(policy.data, policy.problem or f"{problem} (the rest of it is in force)")
    return policy


def _in_force(data: bytes, path: Path, policy: Usable | None, mistakes: Mistakes | None) -> InForce:
    if policy is None:
        return InForce(parse(data, path, mistakes))
    return _under_policy(data, path, policy.data, mistakes, machine.is_installed())


@lru_cache(maxsize=4)
def _under_policy(data: bytes, path: Path, policy: bytes, mistakes: Mistakes | None, root_ships: bool) -> InForce:
    """The user's file may name the policy's rules."""
    from audit.config.merging import merged

    merge = partial(merged, parse(policy, machine.POLICY), root_ships=root_ships)

    def users_mistakes(users: Config) -> Iterable[tuple[KeyPath, str]]:
        named = replace(merge(users).config, rules=RuleSettings(enable=users.rules.enable), exception=())
        return mistakes(named) if mistakes else ()

    return merge(parse(data, path, users_mistakes))


def has_policy() -> bool:
    return os.access(machine.FOLDER, os.F_OK) and (machine.is_installed() or os.path.lexists(machine.POLICY))
