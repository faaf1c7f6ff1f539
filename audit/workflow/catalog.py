"""What this subject plugs into a hook call."""

from audit.rules.model import Check, Group

GROUPS: tuple[Group, ...] = ()
CHECKS: tuple[Check, ...] = ()
STEPS: tuple[Check, ...] = ()
