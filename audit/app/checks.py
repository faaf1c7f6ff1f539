"""Everything that plugs into a hook call, in the order in which it runs."""

from audit.app import handover_pickup
from audit.app.catalogue import CATALOGUE
from audit.code import groups as code
from audit.code import hooks as code_checks
from audit.files import around_call, moments
from audit.files.remote import around_call as remote_files
from audit.guard import (
    commands,
    git_discard,
    hidden_patches,
    own_rules,
    protected_files,
    saved_elsewhere,
    unsaved_files,
)
from audit.guard import groups as guard
from audit.rules.checks import Check, Rulebook
from audit.usage import hooks as usage
from audit.workflow import groups as workflow
from audit.workflow import hooks as workflow_checks
from storage.call_facts import Moment

_BEFORE: tuple[Moment, ...] = ("before",)
_AFTER: tuple[Moment, ...] = ("after",)

GUARD_CHECKS = (
    Check(commands.check_commands, _BEFORE, guard.BUILT_IN),
    Check(protected_files.check_protected_files, _BEFORE, (guard.SELF_PROTECTION,)),
    Check(own_rules.check_own_rules, _BEFORE, (guard.OWN_RULES,)),
    Check(own_rules.check_project_rules, _BEFORE),
)

RULEBOOK = Rulebook(
    groups=CATALOGUE.groups,
    checks=(
        Check(hidden_patches.check, _BEFORE),
        *GUARD_CHECKS,
        Check(workflow_checks.check_requirements, ("before", "stop"), (workflow.REQUIRE,)),
        Check(workflow_checks.check_tasks, _BEFORE, (workflow.TASK_COMPLETION,)),
        Check(workflow_checks.check_direct_db, _BEFORE, (workflow.DIRECT_DB,)),
        Check(workflow_checks.check_loops, _BEFORE, (workflow.LOOPS,), is_about_the_session=True),
        Check(workflow_checks.check_gate, ("stop",), (workflow.DELIVERY_GATE,)),
        Check(code_checks.judge_before, _BEFORE, (code.PHP, code.PYTHON_PIPELINE)),
        Check(code_checks.judge_after, _AFTER, (code.PHP,)),
        Check(git_discard.check, _BEFORE, (guard.DATA_LOSS,)),
        Check(unsaved_files.foresee, _BEFORE, (guard.DATA_LOSS,)),
        Check(workflow_checks.check_budget, _BEFORE, (workflow.BUDGET,), is_about_the_session=True),
    ),
    steps=(
        Check(handover_pickup.pick_up, _AFTER),
        Check(
            workflow_checks.keep_up_evidence, ("start", "prompt", "batch"), (workflow.REQUIRE, workflow.TASK_COMPLETION)
        ),
        Check(code_checks.run_linters, _AFTER, (code.PHP, code.CHECKER)),
        Check(around_call.save_before, _BEFORE),
        Check(git_discard.check_once_saved, _BEFORE, (guard.DATA_LOSS,)),
        Check(unsaved_files.check, _BEFORE, (guard.DATA_LOSS,)),
        Check(remote_files.save_before, _BEFORE),
        Check(saved_elsewhere.ask_after_all, _BEFORE, (guard.DATA_LOSS,)),
        Check(moments.at_question, ("permission",)),
        Check(around_call.save_after, _AFTER),
        Check(remote_files.save_after, _AFTER),
        Check(moments.after_batch, ("batch",)),
        Check(moments.between_turns, ("start", "prompt", "stop", "end")),
        Check(usage.read_usage, ("stop", "end")),
        Check(usage.read_usage_within_turn, ("batch", "after"), (workflow.BUDGET,)),  # one turn can spend it all
    ),
)
