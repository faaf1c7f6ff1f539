"""What Codex's `config.toml` and `hooks.json` say about hooks."""

from typing import Any

from audit.assistants.hook_file import strict_settings
from audit.assistants.hook_payloads import fields_of

_FEATURES = ("hooks", "codex_hooks")


def parsed(text: str | None) -> dict[str, Any] | None:
    import tomli

    try:
        return tomli.loads(text or "")
    except (ValueError, RecursionError):
        return None


def hook_states(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The records of trust, by `FILE:EVENT:GROUP:HANDLER`."""
    return {key: fields_of(state) for key, state in fields_of(fields_of(config.get("hooks")).get("state")).items()}


def switches_off(config: dict[str, Any]) -> bool:
    layers = (config, *map(fields_of, fields_of(config.get("profiles")).values()))
    return any(fields_of(layer.get("features")).get(name) is False for layer in layers for name in _FEATURES)


def flaw_of_hooks(text: str | None) -> str | None:
    """What makes Codex refuse a whole `hooks.json`."""
    if (settings := strict_settings(text)) is None:
        return "a comment or a byte order mark"
    if others := sorted(settings.keys() - {"hooks", "description"}):
        return f"the key `{others[0]}`"
    return "a handler of the type `http`" if "'type': 'http'" in str(settings) else None
