"""Everything that plugs into a hook call."""

from audit.rules.model import Check, Group

GROUPS: tuple[Group, ...] = ()

# They judge and change nothing, so `audit check` can run them too.
CHECKS: tuple[Check, ...] = ()

# They act, after the checks, and only for a call that is not denied.
STEPS: tuple[Check, ...] = ()
