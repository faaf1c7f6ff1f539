"""The groups of the workflow rules."""

from audit.rules.groups import Group, single_rule

_GATE_RULES = {
    "disk-low": "warns: little free space",
    "disk-full": "stopping with hardly any free space",
    "excuses": "warns: a closing message that leaves work undone",
    "no-memory": "warns: complex work without a memory folder",
    "learning-stale": "warns: complex work with some learning libraries stale",
    "learning-missing": "stopping after complex work with too many learning libraries stale, or a required one",
}


REQUIRE = Group(
    "require",
    "your own calls that need an earlier one",
    lambda config: {each.id: each.summary() for each in config.require},
    sections=("require",),
)
TASK_COMPLETION = single_rule("task-completion", "completing a task that has no result")
DIRECT_DB = single_rule("direct-db", "database clients in place of the MCP tools")
LOOPS = single_rule("loops", "repeating a call that keeps failing")
DELIVERY_GATE = Group(
    "delivery-gate", "stopping with the work unfinished", lambda _: _GATE_RULES, sections=("delivery_gate",)
)
BUDGET = Group(
    "budget",
    "Limits on the cost of a session and a day",
    lambda _: {"budget": "A session or a day has cost more than its limit"},
    sections=("budget",),
)
