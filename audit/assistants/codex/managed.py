"""Our hooks in Codex's system folder, where they need no trust, and the requirement that keeps hooks on."""

from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from audit.assistants.codex.folder import NAME
from audit.assistants.codex.setup import EVENTS, entry
from audit.assistants.hook_file import HookFile
from audit.assistants.managed_files import install_as_guest, remove_empty_folders, write_own_file
from audit.model.assistant import OUR_MARK, HookCommand, Registration
from storage.errors import Failure

PATH = Path("/etc/codex/hooks.json")

_FILE = HookFile(NAME, lambda: PATH, tuple(EVENTS), entry)
_REQUIREMENTS = PATH.with_name("requirements.toml")


def install(command: HookCommand, *, dry_run: bool) -> Registration:
    requirements = _requirements()
    done = install_as_guest(_FILE, command, dry_run=dry_run)
    features = requirements.setdefault("features", {})
    if "hooks" not in features:
        features["hooks"] = tomlkit.item(True).comment(OUR_MARK)
        write_own_file(_REQUIREMENTS, tomlkit.dumps(requirements), dry_run)
    return done


def is_switched_off_by(users_settings: str) -> bool:
    return False


def uninstall() -> list[Path]:
    if _REQUIREMENTS.exists() and OUR_MARK.encode() in _REQUIREMENTS.read_bytes():
        requirements = _requirements()
        features = requirements.get("features", {})
        features.pop("hooks", None)
        if not features:
            requirements.pop("features", None)
        if rest := tomlkit.dumps(requirements).strip():
            write_own_file(_REQUIREMENTS, rest, dry_run=False)
        else:
            _REQUIREMENTS.unlink()
    changed = _FILE.uninstall(None)
    remove_empty_folders(PATH)
    return changed


def _requirements() -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(_REQUIREMENTS.read_text("utf-8-sig") if _REQUIREMENTS.exists() else "")
    except (TOMLKitError, UnicodeError) as error:
        raise Failure(f"{_REQUIREMENTS} is not valid TOML ({error}); correct it and try again") from error
