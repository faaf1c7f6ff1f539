"""What keeps Claude Code from running hooks that are registered."""

import os
import shutil
from itertools import dropwhile, takewhile
from pathlib import Path

from audit.assistants.claude.settings import MANAGED, Settings, settings_paths
from audit.assistants.claude.silencing import silencing_variables, wrong_type
from audit.model.assistant import Findings
from audit.system.programs import Program


def examine_switches(*, is_managed: bool) -> Findings:
    """Managed hooks yield only to managed settings."""
    managed = [Settings(path) for path in _managed_paths()]
    files = [*map(Settings, settings_paths().values()), *managed]
    switches = {"disableAllHooks": managed if is_managed else files}
    if not is_managed:
        switches |= {"allowManagedHooksOnly": files, "strictPluginOnlyCustomization": managed}
    for key, where in switches.items():
        deciding = next((settings for settings in reversed(where) if key in settings.values), None)
        value = deciding and deciding.values[key]
        if deciding and ("hooks" in value if isinstance(value, list) else value):
            yield "problem", f"{key} in {deciding.path} switches the hooks off; remove it"
    for name in silencing_variables(os.environ):
        yield "problem", f"{name} in the environment switches the hooks off; unset it"
    for settings in files:
        for name in silencing_variables(settings.values.get("env")):
            yield "problem", f"{name} in {settings.path} switches the hooks off; remove it"
        if mistake := wrong_type(settings.values):
            yield "problem", f"Claude Code skips {settings.path} with its hooks ({mistake}); correct that value"


def examine_refusals() -> Findings:
    """One value of the wrong type makes the client skip a whole file. Only the client knows them all."""
    if not (claude := shutil.which("claude")):
        return
    outcome = Program(
        [claude, "doctor"], 20, env=os.environ | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    ).outcome()
    if outcome.code is None:
        yield "note", "`claude doctor` did not end, so it is not known whether Claude Code accepts its settings"
    section = takewhile(str.strip, dropwhile(lambda line: "Invalid settings" not in line, outcome.out.split("\n")))
    for line in section:
        if line.startswith("- "):
            yield "problem", f"Claude Code refuses {line[2:].strip()}, and skips that file with its hooks; correct it"


def _managed_paths() -> list[Path]:
    return [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]
