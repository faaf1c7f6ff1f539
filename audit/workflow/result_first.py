"""The requirement behind `task-completion`. Its pattern loads RE2, so it stands apart from the settings."""

from audit.guard.settings import CallPattern
from audit.workflow.catalog import TASK_COMPLETION
from audit.workflow.settings import Requirement

RESULT_FIRST = Requirement(
    id=TASK_COMPLETION,
    before=CallPattern(tool="mcp__mcp-tasks__tasks_status", field="status", pattern=r"(?i)^\s*completed\s*$"),
    needs=CallPattern(tool="mcp__mcp-tasks__tasks_result"),
    equal=("id",),
    message='First call tasks_result(id={id}, response="…", executor="claude", executor_type="claude") with what you'
    " did and found, then set the status again.",
)
