"""Everything that judges a hook call, in the order in which it runs."""

from audit.code import groups as code
from audit.code import hooks as code_checks
from audit.guard import (
    commands,
    files_at_stake,
    hidden_patches,
    own_rules,
    protected_files,
)
from audit.guard import groups as guard
from audit.rules.checks import Check
from audit.workflow import groups as workflow
from audit.workflow import hooks as workflow_checks
from storage.call_facts import Moment

BEFORE: tuple[Moment, ...] = ("before",)
AFTER: tuple[Moment, ...] = ("after",)

GUARD_CHECKS = (
    Check(commands.check_commands, BEFORE, guard.BUILT_IN),
    Check(protected_files.check_protected_files, BEFORE, (guard.SELF_PROTECTION,)),
    Check(own_rules.check_own_rules, BEFORE, (guard.OWN_RULES,)),
    Check(own_rules.check_project_rules, BEFORE),
)

CHECKS = (
    Check(hidden_patches.check, BEFORE),
    *GUARD_CHECKS,
    Check(workflow_checks.check_requirements, ("before", "stop"), (workflow.REQUIRE,)),
    Check(workflow_checks.check_tasks, BEFORE, (workflow.TASK_COMPLETION,)),
    Check(workflow_checks.check_direct_db, BEFORE, (workflow.DIRECT_DB,)),
    Check(workflow_checks.check_loops, BEFORE, (workflow.LOOPS,), is_about_the_session=True),
    Check(workflow_checks.check_gate, ("stop",), (workflow.DELIVERY_GATE,)),
    Check(code_checks.judge_before, BEFORE, (code.PHP, code.PYTHON_PIPELINE)),
    Check(code_checks.judge_after, AFTER, (code.PHP,)),
    Check(files_at_stake.check_discards, BEFORE, (guard.DATA_LOSS,)),
    Check(files_at_stake.foresee_unsaved, BEFORE, (guard.DATA_LOSS,), is_moot_once_denied=True),
    Check(workflow_checks.check_budget, BEFORE, (workflow.BUDGET,), is_about_the_session=True),
)
