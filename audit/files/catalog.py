"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group

_BEFORE, _AFTER = ("PreToolUse",), ("PostToolUse", "PostToolUseFailure")

GROUPS: tuple[Group, ...] = ()
CHECKS = (Check("audit.files.git_rule:check", _BEFORE, ("data-loss",)),)
STEPS = (
    Check("audit.files.steps:save_before", _BEFORE),
    Check("audit.files.steps:save_after", _AFTER),
    Check("audit.files.permissions:apply", _AFTER),
)
