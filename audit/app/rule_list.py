"""Listing the rules."""

from collections.abc import Iterator, Mapping

from audit.app.catalogue import CATALOGUE
from audit.config.project_rules import PROJECT_FILE, project_rules
from audit.config.schema import Config
from audit.rules.policy import Policy
from storage.reader import Row


def listing(config: Config, project: str, hit_counts: Mapping[str, int]) -> Iterator[Row]:
    """Each group, followed by its rules."""
    policy = Policy(config, CATALOGUE.groups)
    on = "observe" if config.rules.mode == "observe" else "on"

    def row(name: str, group: str | None, is_on: bool, count: int, summary: str) -> Row:
        return {"name": name, "group": group, "state": on if is_on else "off", "hits": count, "summary": summary}

    for group in CATALOGUE.groups:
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
