"""Listing the rules, and switching them in `config.toml`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from audit.app import notify, oversight
from audit.app.checks import RULEBOOK
from audit.app.opening import configuration, writing
from audit.config.editing import edited, remove_from_list, switch_rules
from audit.config.loading import has_policy, layers
from audit.config.schema import Config
from audit.guard.own_rules import PROJECT_FILE, project_rules
from audit.rules.policy import Policy
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure, JournalError
from storage.reader import Row


def listing(config: Config, project: str, hit_counts: Mapping[str, int]) -> Iterator[Row]:
    """Each group, followed by its rules."""
    policy = Policy(config, RULEBOOK.groups)
    on = "observe" if config.rules.mode == "observe" else "on"

    def row(name: str, group: str | None, is_on: bool, count: int, summary: str) -> Row:
        return {"name": name, "group": group, "state": on if is_on else "off", "hits": count, "summary": summary}

    for group in RULEBOOK.groups:
        rules = group.rules(config)
        counts = {rule: hit_counts.get(rule, 0) for rule in rules}
        yield row(group.name, None, policy.is_on(group.name), sum(counts.values()), group.summary)
        for rule, summary in rules.items():
            if rule != group.name:
                yield row(rule, group.name, policy.is_on(group.name, rule), counts[rule], summary)
    if added := project_rules(project)[0]:
        yield row("project", None, True, sum(hit_counts.get(each.id, 0) for each in added), f"From {PROJECT_FILE}")
        for each in added:
            yield row(each.id, "project", True, hit_counts.get(each.id, 0), each.message or each.action)


def switch(home: Home, name: str, *, on: bool) -> None:
    if problem := RULEBOOK.unknown(name, configuration(home)):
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
    groups = (group.name for group in RULEBOOK.groups if name in group.rules(policy))
    if name not in own.rules.enable or Policy(policy, RULEBOOK.groups).is_on(next(groups, name), name):
        remedy = "ask its administrator" if os.geteuid() else "add it to `disable` in [rules] there"
        raise Failure(f"{machine.POLICY} decides what is off on this machine; {remedy}")
    with edited(home) as document:
        remove_from_list(document, "rules", "enable", name)
