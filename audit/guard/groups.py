"""The guard's groups of rules."""

from audit.rules.groups import Group

UNREADABLE, GIT_DISCARD, UNSAVED_FILES = "unreadable", "git-discard", "unsaved-files"
PROTECTING_RULES = {
    "change-guard": "changes this guard's configuration, journal or program, or a file that you protect",
    "read-credentials": "reads this guard's .env",
    "remove-hooks": "takes this guard's hooks out of an assistant's settings",
}

_BEYOND_THE_TABLES = {
    "destructive": {UNREADABLE: "is too large, too deep or too broken to be checked"},
    "data-loss": {
        GIT_DISCARD: "discards uncommitted work that cannot be saved first",
        UNSAVED_FILES: "removes or overwrites files that are too large or too many to be saved",
    },
    "self-protection": PROTECTING_RULES,
}


def _built_in(name: str, summary: str, *, section: str | None = None, on: bool = True) -> Group:
    return Group(name, summary, lambda _: _rules_of(name), on, (section,) if section else ())


def _rules_of(group: str) -> dict[str, str]:
    from audit.guard.tables import TABLES

    return {rule.id: rule.does for rule in TABLES[group][1]} | _BEYOND_THE_TABLES.get(group, {})


DESTRUCTIVE = _built_in("destructive", "Denies what destroys guests, pools, disks and systems")
DATA_LOSS = _built_in("data-loss", "Asks before data folders, volumes, tables and history go")
BACKUP_WINDOW = _built_in(
    "backup-window", "Denies reboots and upgrades while backups run", section="backup_window", on=False
)
SELF_PROTECTION = _built_in("self-protection", "Denies switching off or changing this guard", section="self_protection")
BUILT_IN = (DESTRUCTIVE, DATA_LOSS, BACKUP_WINDOW, SELF_PROTECTION)
OWN_RULES = Group(
    "own-rules",
    "Your [[rule]] tables",
    lambda config: {rule.id: rule.message or rule.action for rule in config.rule},
    sections=("rule",),
)
