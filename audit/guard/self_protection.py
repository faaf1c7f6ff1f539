"""The group `self-protection`, as far as a command's words tell. `protected_files` has the rest."""

from audit.guard.rule import Rule, call

_AUDIT = "audit|hook-audit"

RULES = (
    Rule(
        "weaken-guard",
        "switches off this guard, or erases its record",
        [
            call(_AUDIT, "uninstall|prune|forget", unless="-h"),
            call(_AUDIT, "rules disable", unless="-h"),
            call(_AUDIT, "worker stop", unless="-h"),
            call("pip|pip3*|pipx|uv|python|python3*", "", "uninstall|remove", "hook[-_]audit*"),
            call("pkill|killall", "", "*hook-audit*|*audit.hook*|*audit.app*"),
            call("python|python3*", "cli.main uninstall|prune|forget"),
            call("claude", "", "--settings*", "*{*disableAllHooks*true*"),
        ],
    ),
    Rule(
        "run-handover", "runs a script that is for the user to run", [call(_AUDIT, "handover run|ended", unless="-h")]
    ),
)

OTHER_RULES = {
    "change-guard": "changes this guard's configuration, journal or program, or a file that you protect",
    "read-credentials": "reads this guard's .env",
    "remove-hooks": "takes this guard's hooks out of an assistant's settings",
}
