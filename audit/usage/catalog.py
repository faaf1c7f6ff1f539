"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group

_BUDGET = "A session or a day has cost more than its limit"

GROUPS = (
    Group("budget", "Limits on the cost of a session and a day", lambda _: {"budget": _BUDGET}, sections=("budget",)),
)
CHECKS = (Check("audit.usage.budget:check", ("PreToolUse",), ("budget",), is_about_the_session=True),)
STEPS = (
    Check("audit.usage.following:read_usage", ("Stop", "StopFailure", "SubagentStop", "SessionEnd")),
    # One long turn can spend a whole budget.
    Check("audit.usage.following:read_usage", ("PostToolBatch",), ("budget",)),
)
