"""What plugs into a hook call: the checks, and the steps that act, in the order in which they run."""

from audit.app import handover_pickup
from audit.app.catalogue import CATALOGUE
from audit.app.checks import AFTER, BEFORE, CHECKS
from audit.code import groups as code
from audit.code import hooks as code_checks
from audit.files import around_call, moments
from audit.files.remote import around_call as remote_files
from audit.guard import (
    files_at_stake,
    saved_elsewhere,
    unsaved_files,
)
from audit.guard import groups as guard
from audit.rules.checks import Check, Rulebook
from audit.usage import hooks as usage
from audit.workflow import groups as workflow
from audit.workflow import hooks as workflow_checks

RULEBOOK = Rulebook(
    groups=CATALOGUE.groups,
    checks=CHECKS,
    steps=(
        Check(handover_pickup.pick_up, AFTER),
        Check(
            workflow_checks.keep_up_evidence, ("start", "prompt", "batch"), (workflow.REQUIRE, workflow.TASK_COMPLETION)
        ),
        Check(code_checks.run_linters, AFTER, (code.PHP, code.CHECKER)),
        Check(around_call.save_before, BEFORE),
        Check(files_at_stake.check_discards_once_saved, BEFORE, (guard.DATA_LOSS,)),
        Check(unsaved_files.check, BEFORE, (guard.DATA_LOSS,)),
        Check(remote_files.save_before, BEFORE),
        Check(saved_elsewhere.ask_after_all, BEFORE, (guard.DATA_LOSS,)),
        Check(moments.at_question, ("permission",)),
        Check(around_call.save_after, AFTER),
        Check(remote_files.save_after, AFTER),
        Check(moments.after_batch, ("batch",)),
        Check(moments.between_turns, ("start", "prompt", "stop", "end")),
        Check(usage.read_usage, ("stop", "end")),
        Check(usage.read_usage_within_turn, ("batch", "after"), (workflow.BUDGET,)),  # one turn can spend it all
    ),
)
