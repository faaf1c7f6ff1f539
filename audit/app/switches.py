"""Switching rules in `config.toml`."""

import os
from contextlib import suppress

from audit.app import notify, oversight
from audit.app.catalogue import CATALOGUE
from audit.app.opening import configuration, writing
from audit.config.editing import edited, remove_from_list, switch_rules
from audit.config.loading import has_policy, layers
from audit.rules.policy import Policy
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure, JournalError


def switch(home: Home, name: str, *, on: bool) -> None:
    if problem := CATALOGUE.unknown(name, configuration(home)):
        raise Failure(problem)
    with suppress(Failure, OSError):
        notify.set_cursors(home)
    if on or not has_policy():
        with edited(home) as document:
            switch_rules(document, [name], on=on)
    else:
        _take_back(home, name)
    with suppress(JournalError), writing(home) as journal:
        oversight.note_changes(home, journal)


def _take_back(home: Home, name: str) -> None:
    """Under a policy, a user can switch off only what their own file has switched on."""
    policy, own, _, _ = layers(home)
    groups = (group.name for group in CATALOGUE.groups if name in group.rules(policy))
    if name not in own.rules.enable or Policy(policy, CATALOGUE.groups).is_on(next(groups, name), name):
        remedy = "ask its administrator" if os.geteuid() else "add it to `disable` in [rules] there"
        raise Failure(f"{machine.POLICY} decides what is off on this machine; {remedy}")
    with edited(home) as document:
        remove_from_list(document, "rules", "enable", name)
