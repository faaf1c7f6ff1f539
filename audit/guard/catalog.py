"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group


def _rules(group: str) -> dict[str, str]:
    from audit.guard.commands import TABLES, UNREADABLE
    from audit.guard.self_protection import OTHER_RULES

    others = {
        "destructive": {UNREADABLE: "is too large, too deep or too broken to be checked"},
        "data-loss": {"git-discard": "discards uncommitted work that cannot be saved first"},
        "self-protection": OTHER_RULES,
    }
    return {rule.id: rule.does for rule in TABLES[group][1]} | others.get(group, {})


def _built_in(name: str, summary: str, *, section: str | None = None, on: bool = True) -> Group:
    return Group(name, summary, lambda _: _rules(name), on, (section,) if section else ())


_TABLES = (
    _built_in("destructive", "Denies what destroys guests, pools, disks and systems"),
    _built_in("data-loss", "Asks before data folders, volumes, tables and history go"),
    _built_in("backup-window", "Denies reboots and upgrades while backups run", section="backup_window", on=False),
    _built_in("self-protection", "Denies switching off or changing this guard", section="self_protection"),
)
_OWN = Group(
    "own-rules",
    "Your [[rule]] tables",
    lambda config: {rule.id: rule.message or rule.action for rule in config.rule},
    sections=("rule",),
)
_BEFORE = ("PreToolUse",)

GROUPS = (*_TABLES, _OWN)
CHECKS = (
    Check("audit.guard.commands:check_commands", _BEFORE, tuple(group.name for group in _TABLES)),
    Check("audit.guard.protected_files:check_protected_files", _BEFORE, ("self-protection",)),
    Check("audit.guard.own_rules:check_own_rules", _BEFORE, (_OWN.name,)),
    Check("audit.guard.own_rules:check_project_rules", _BEFORE),
)
STEPS: tuple[Check, ...] = ()
