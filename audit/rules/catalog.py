"""Everything that plugs into a hook call."""

from audit.code import catalog as code
from audit.files import catalog as files
from audit.guard import catalog as guard
from audit.usage import catalog as usage
from audit.workflow import catalog as workflow

_SUBJECTS = (guard, workflow, code, files, usage)

GROUPS = tuple(group for subject in _SUBJECTS for group in subject.GROUPS)

# They judge and change nothing, so `audit check` can run them too.
CHECKS = tuple(check for subject in _SUBJECTS for check in subject.CHECKS)

# They act, after the checks, and only for a call that is not denied.
STEPS = tuple(step for subject in _SUBJECTS for step in subject.STEPS)
