"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group

_BEFORE, _AFTER = ("PreToolUse",), ("PostToolUse", "PostToolUseFailure")

GROUPS: tuple[Group, ...] = ()
CHECKS = (Check("audit.files.steps:check_git", _BEFORE, ("data-loss",)),)
STEPS = (
    Check("audit.files.steps:save_before", _BEFORE),
    Check("audit.files.steps:save_after", _AFTER),
    Check("audit.files.stages:before", ()),  # at no event: `steps` calls it, and the worker loads it ahead
)
