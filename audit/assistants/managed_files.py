"""Managed settings: where a client reads the hooks that its users cannot switch off."""

from contextlib import suppress
from pathlib import Path

from audit.assistants.hook_file import HookFile
from audit.model.assistant import HookCommand, Registration
from storage.disk import write_atomically


def install_as_guest(file: HookFile, command: HookCommand, *, dry_run: bool) -> Registration:
    """Into a file that the administrator may use too."""
    is_new = not file.path().exists()
    if not dry_run:
        file.path().parent.mkdir(0o755, parents=True, exist_ok=True)
    done = file.install("user", command, dry_run=dry_run)
    if is_new and not dry_run:
        file.path().chmod(0o644)
    return done


def write_own_file(path: Path, text: str, dry_run: bool) -> bool:
    """For every user to read. Returns whether that is a change."""
    data = text.rstrip("\n").encode() + b"\n"
    is_changed = not path.exists() or path.read_bytes() != data
    if not dry_run:
        path.parent.mkdir(0o755, parents=True, exist_ok=True)
        write_atomically(path, data, 0o644)
    return is_changed


def remove_own_file(path: Path) -> list[Path]:
    """The client's folders go too, if they held nothing else."""
    if not path.exists():
        return []
    path.unlink()
    remove_empty_folders(path)
    return [path]


def remove_empty_folders(path: Path) -> None:
    with suppress(OSError):
        for folder in path.parents[:-2]:
            folder.rmdir()
