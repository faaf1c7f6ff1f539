"""All groups of rules, in the order in which they are listed."""

from audit.code import groups as code
from audit.guard import groups as guard
from audit.rules.catalogue import Catalogue
from audit.workflow import groups as workflow

CATALOGUE = Catalogue(
    groups=(
        *guard.BUILT_IN,
        guard.OWN_RULES,
        workflow.REQUIRE,
        workflow.TASK_COMPLETION,
        workflow.DIRECT_DB,
        workflow.LOOPS,
        workflow.DELIVERY_GATE,
        *code.GROUPS,
        workflow.BUDGET,
    ),
)
