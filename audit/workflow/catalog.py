"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group

REQUIRE, TASK_COMPLETION, DIRECT_DB, LOOPS = "require", "task-completion", "direct-db", "loops"
DELIVERY_GATE = "delivery-gate"

_GATE_RULES = {
    "disk-low": "warns: little free space",
    "disk-full": "stopping with hardly any free space",
    "excuses": "warns: a closing message that leaves work undone",
    "no-memory": "warns: complex work without a memory folder",
    "learning-stale": "warns: complex work with some learning libraries stale",
    "learning-missing": "stopping after complex work with too many learning libraries stale, or a required one",
}


def _single(name: str, summary: str) -> Group:
    """A group that is one rule of the same name."""
    return Group(name, summary, lambda _: {name: summary}, sections=(name.replace("-", "_"),))


GROUPS = (
    Group(
        REQUIRE,
        "your own calls that need an earlier one",
        lambda config: {each.id: each.summary() for each in config.require},
        sections=("require",),
    ),
    _single(TASK_COMPLETION, "completing a task that has no result"),
    _single(DIRECT_DB, "database clients in place of the MCP tools"),
    _single(LOOPS, "repeating a call that keeps failing"),
    Group(DELIVERY_GATE, "stopping with the work unfinished", lambda _: _GATE_RULES, sections=("delivery_gate",)),
)
CHECKS = (
    Check("audit.workflow.requirements:check", ("PreToolUse", "Stop"), (REQUIRE,)),
    Check("audit.workflow.tasks:check", ("PreToolUse",), (TASK_COMPLETION,)),
    Check("audit.workflow.direct_db:check", ("PreToolUse",), (DIRECT_DB,)),
    Check("audit.workflow.loops:check", ("PreToolUse",), (LOOPS,), is_about_the_session=True),
    Check("audit.workflow.gate:check", ("Stop",), (DELIVERY_GATE,)),
)
STEPS = (
    Check(
        "audit.workflow.indexing:keep_up",
        ("SessionStart", "UserPromptSubmit", "PostToolBatch"),
        (REQUIRE, TASK_COMPLETION),
    ),
)
