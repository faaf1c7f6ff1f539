"""The separate hook scripts that this product replaces."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from audit.assistants.claude.settings import Handler, Settings, settings_paths
from audit.config.editing import add_to_list, edited, switch_rules
from audit.config.schema import Config
from audit.model.assistant import InstallScope
from audit.system.home import Home
from storage.disk import write_atomically

# Each script with the rule groups that take its place. Recording and file versions are always on.
_SUCCESSORS = {
    "log_to_db.py": (),
    "file_backup_hook.py": (),
    "block_direct_db.py": ("direct-db",),
    "block_direct_task_db.py": ("direct-db",),
    "task_completion_guard.py": ("task-completion",),
    "hook_dispatcher.py": ("php", "python-pipeline"),
    "schutz-hook.py": ("backup-window",),
    "quality-gate.py": ("delivery-gate",),
    "fix-permissions.sh": (),
}
_PIPELINE_FOLDER = "/var/www/scripts/pipeline/"
_MERE_FRAMING = r"\s*(cd|true|exit|source|\.|export)(\s|$)|\s*$"


class OldHook(NamedTuple):
    script: str
    path: Path  # of the settings that register it
    stays_because: str | None

    def __str__(self) -> str:
        return f"{self.script} in {self.path}"


class Replacement(NamedTuple):
    removed: list[OldHook]
    staying: list[OldHook]
    groups: list[str]  # switched on
    copies: list[Path]  # of the settings as they were


def old_hooks(config: Config, scope: InstallScope = "user") -> list[OldHook]:
    """Those of every settings file. `scope` is where our own hooks are registered."""
    paths = settings_paths()
    found = (
        OldHook(script, path, _reason_to_stay(handler, config, scope != "user" and path == paths["user"]))
        for path in dict.fromkeys(paths.values())
        for _, _, handler in Settings(path).handlers()
        for script in _scripts(_command(handler))
    )
    return list(dict.fromkeys(found))


def replace_old_hooks(home: Home, config: Config, scope: InstallScope, *, dry_run: bool = False) -> Replacement:
    """The successors are switched on before the scripts go, so that no call is left unguarded."""
    found = old_hooks(config, scope)
    removed = [hook for hook in found if not hook.stays_because]
    groups = list(dict.fromkeys(group for hook in removed for group in _SUCCESSORS[hook.script]))
    copies = {hook.path: _place_for_copy(hook.path) for hook in removed}
    if not dry_run:
        with edited(home) as document:
            switch_rules(document, groups, on=True)
            if "python-pipeline" in groups:
                add_to_list(document, "python_pipeline", "paths", _PIPELINE_FOLDER)
        for path, copy in copies.items():
            write_atomically(copy, path.read_bytes())
            settings = Settings(path)
            settings.remove_handlers(lambda each: bool(_scripts(_command(each))) and not _reason_to_stay(each, config))
    return Replacement(removed, [hook for hook in found if hook.stays_because], groups, list(copies.values()))


def findings(config: Config) -> Iterator[tuple[bool, str]]:
    """For `install` and `doctor`: sentences, each after whether it is something to act on."""
    found = old_hooks(config)
    for path in dict.fromkeys(hook.path for hook in found):
        if scripts := [hook.script for hook in found if hook.path == path and not hook.stays_because]:
            remedy = "run `audit install --replace-legacy`"
            yield True, f"{path} has old hooks that hook-audit replaces ({', '.join(scripts)}); {remedy}"
    for hook in found:
        if hook.stays_because:
            yield False, f"the old hook {hook} stays {hook.stays_because}"


def _command(handler: Handler) -> str:
    arguments = handler.get("args")
    return " ".join(map(str, [handler.get("command", ""), *(arguments if isinstance(arguments, list) else ())]))


def _scripts(command: str) -> list[str]:
    return [word for word in re.findall(r"[^\s/'\";&|()]+(?![^\s'\";&|()])", command) if word in _SUCCESSORS]


def _reason_to_stay(handler: Handler, config: Config, is_out_of_scope: bool = False) -> str | None:
    command = _command(handler)
    if "fix-permissions.sh" in _scripts(command) and not config.permissions:
        return "until config.toml has a [[permissions]] entry"
    if not all(_scripts(part) or re.match(_MERE_FRAMING, part) for part in re.split(r"&&|[;|\n]", command)):
        return "because its command does other things too; take it out by hand"
    return "for your other projects; install with --scope user to replace it" if is_out_of_scope else None


def _place_for_copy(settings: Path) -> Path:
    return settings.with_name(f"{settings.name}.before-hook-audit-{time.strftime('%Y%m%d-%H%M%S')}")
