"""Whether this installation is fit for every user: each can run it, and none but root can alter it."""

import os
import pwd
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from audit.assistants.registry import ASSISTANTS
from audit.system import machine
from audit.system.home import own_program
from storage.errors import Failure

_CODE = (".py", ".pyc", ".so", ".pth")
_PACKAGES = ("audit", "storage", "cli", "queries")
_REMEDY = "install it as root, with umask 022, into a place such as /opt/hook-audit and on the system's own Python"


def require_sound() -> Iterator[str]:
    """Yields a warning where the one obstacle is a Python that nobody needs yet."""
    ours, python = list(_installation()), list(_python())
    policy = _ways_to([machine.FOLDER] if machine.FOLDER.exists() else [])
    if path := next(filter(_can_be_altered, (*ours, *python, *policy)), None):
        raise Failure(f"others than root can alter {path}, and so what every user's hooks run; {_REMEDY}")
    if path := next(filter(_is_closed, ours), None):
        raise Failure(f"other users cannot read {path}, so their hooks could not start; {_REMEDY}")
    if path := next(filter(_is_closed, python), None):
        problem = f"other users cannot reach the Python below {path}"
        if users := shut_out_users():
            raise Failure(f"{problem}, so the hooks of {', '.join(users)} could not start; {_REMEDY}")
        yield f"this covers ROOT ALONE, because {problem}; before anyone else starts an assistant, {_REMEDY}"


def shut_out_users() -> list[str]:
    """Those who have begun to use an assistant, and cannot reach the Python of their hooks."""
    return _users_of_assistants() if any(map(_is_closed, _python())) else []


def _python() -> Iterator[Path]:
    return _ways_to([Path(sys.executable).resolve(), Path(os.__file__)])


def _installation() -> Iterator[Path]:
    source, libraries = Path(__file__).parents[2], Path(msgspec.__file__).parents[1]
    trees = [libraries, *(source / name for name in _PACKAGES if source != libraries)]
    files = filter(Path.exists, (own_program(), Path(sys.prefix, "pyvenv.cfg")))
    yield from _ways_to([*trees, *files])
    for tree in trees:
        for folder, _, names in os.walk(tree):
            yield Path(folder)
            yield from (Path(folder, name) for name in names if name.endswith(_CODE))


def _ways_to(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        for spelling in {path, path.resolve()}:
            yield from (*reversed(spelling.parents), spelling)


def _can_be_altered(path: Path) -> bool:
    status = path.stat()
    writers = stat.S_IWOTH | (stat.S_IWGRP if status.st_gid else 0)
    is_sticky = stat.S_ISDIR(status.st_mode) and status.st_mode & stat.S_ISVTX
    return bool(status.st_uid or (status.st_mode & writers and not is_sticky))


def _is_closed(path: Path) -> bool:
    """Bytecode that cannot be read is compiled again."""
    mode = path.stat().st_mode
    return "__pycache__" not in path.parts and not mode & (stat.S_IXOTH if stat.S_ISDIR(mode) else stat.S_IROTH)


def _users_of_assistants() -> list[str]:
    def has_one(home: str) -> bool:
        files = (each.protection.hook_files("/", {"HOME": home}).users for each in ASSISTANTS.values())
        return any(os.path.isdir(os.path.dirname(path)) for paths in files for path in paths)

    return [account.pw_name for account in pwd.getpwall() if account.pw_uid and has_one(account.pw_dir)]
