"""The requirement behind `task-completion`."""

from functools import cache

from audit.config.guard import CallPattern
from audit.config.workflow import Requirement
from audit.workflow.groups import TASK_COMPLETION


@cache
def result_first() -> Requirement:
    """On first use, since its pattern loads RE2."""
    return Requirement(
        id=TASK_COMPLETION.name,
        before=CallPattern(tool="mcp__mcp-tasks__tasks_status", field="status", pattern=r"(?i)^\s*completed\s*$"),
        needs=CallPattern(tool="mcp__mcp-tasks__tasks_result"),
        equal=("id",),
        message='First call tasks_result(id={id}, response="…", executor="claude", executor_type="claude") with'
        " what you did and found, then set the status again.",
    )
