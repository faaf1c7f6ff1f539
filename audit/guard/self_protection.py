"""The group `self-protection`, as far as a command's words tell. `protected_files` has the rest."""

import re
from collections.abc import Iterator

from audit.guard.rule import Rule, call
from audit.model.command import Command

_AUDIT = "audit|hook-audit"
_CLAUDE = "claude|claude-code"
_SILENCING = (
    r"(?s)CLAUDE_CODE_(SAFE_MODE|SIMPLE)=(?!(0|false|)$).*"
    r"|(HOME|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME|COPILOT_HOME)=.*"  # other settings, without our hooks
)
_WITHOUT_HOOKS = "starts an assistant without this guard's hooks"


def _silencing(command: Command, _home: str) -> Iterator[str]:
    return (variable for variable in command.variables if re.fullmatch(_SILENCING, variable))


RULES = (
    Rule(
        "hooks-off",
        _WITHOUT_HOOKS,
        [
            call(_CLAUDE, "", "--bare|--safe-mode"),
            call(_CLAUDE, "", "--setting-sources", unless="user|user,*|*,user|*,user,*|*=user*"),
            call(_CLAUDE, "", "--settings", "*{*CLAUDE_CODE_SAFE_MODE*|*{*CLAUDE_CODE_SIMPLE*"),
            call("codex", "", "--ignore-user-config|--disable=hooks|*features.hooks*=*false"),
            call("codex", "", "--disable hooks"),
        ],
        decision="ask",
    ),
    Rule("hooks-off", _WITHOUT_HOOKS, [call(f"{_CLAUDE}|codex|gemini|gemini-cli|copilot")], _silencing, "ask"),
    Rule(
        "weaken-guard",
        "switches off this guard, or erases its record",
        [
            call(_AUDIT, "uninstall|prune|forget", unless="-h"),
            call(_AUDIT, "rules disable", unless="-h"),
            call(_AUDIT, "worker stop", unless="-h"),
            call("pip|pip3*|pipx|uv|python|python3*", "", "uninstall|remove", "hook[-_]audit*"),
            call("pkill|killall", "", "*hook-audit*|*audit.hook*|*audit.app*"),
            call("codex", "", "features disable", "hooks|codex_hooks"),
            call("python|python3*", "cli.main uninstall|prune|forget"),
            call("claude", "", "--settings*", "*{*disableAllHooks*true*"),
        ],
    ),
    Rule(
        "run-handover", "runs a script that is for the user to run", [call(_AUDIT, "handover run|ended", unless="-h")]
    ),
)
