"""What in Claude Code's settings silences hooks, other than the switches that say so."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

VARIABLES = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE")

_UNSET = ("", "0", "false", "no", "off", "none")


class _Permissions(Struct, rename="camel"):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []
    additional_directories: list[str] = []
    default_mode: str = ""


class _Typed(Struct, rename="camel"):
    """The settings that are most often written by hand."""

    api_key_helper: str = ""
    model: str = ""
    output_style: str = ""
    cleanup_period_days: float = 0
    always_thinking_enabled: bool = False
    disable_all_hooks: bool = False
    enable_all_project_mcp_servers: bool = False
    include_co_authored_by: bool = False
    enabled_mcpjson_servers: list[str] = []
    disabled_mcpjson_servers: list[str] = []
    enabled_plugins: dict[str, Any] = {}
    env: dict[str, Any] = {}
    sandbox: dict[str, Any] = {}
    status_line: dict[str, Any] = {}
    permissions: _Permissions = msgspec.field(default_factory=_Permissions)


def silencing_variables(env: object) -> list[str]:
    """Of a process, or of the `env` in a settings file."""
    given = env if isinstance(env, Mapping) else {}
    return [name for name in VARIABLES if str(given.get(name, "")).strip().lower() not in _UNSET]


def wrong_type(values: dict[str, Any]) -> str | None:
    """One such value makes the client skip the whole file, with its hooks."""
    try:
        msgspec.convert(values, _Typed)
    except msgspec.ValidationError as error:
        return str(error).replace("$.", "")
    return None
