"""Listing the rules, and switching them in `config.toml`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from audit.config.loading import load, parse
from audit.config.schema import Config
from audit.guard.own_rules import PROJECT_FILE, project_rules
from audit.rules import catalog
from storage.disk import rewrite
from storage.errors import Failure
from storage.reader import Reader, Row


def hits(reader: Reader) -> dict[str, int]:
    return dict(reader.tuples("SELECT rule, COUNT(*) FROM verdicts GROUP BY rule"))


def listing(config: Config, project: str, hit_counts: Mapping[str, int]) -> Iterator[Row]:
    """Each group, followed by its rules."""
    on = "observe" if config.rules.mode == "observe" else "on"

    def row(name: str, group: str | None, is_on: bool, count: int, summary: str) -> Row:
        return {"name": name, "group": group, "state": on if is_on else "off", "hits": count, "summary": summary}

    for group in catalog.GROUPS:
        rules = group.rules(config)
        counts = {rule: hit_counts.get(rule, 0) for rule in rules}
        yield row(group.name, None, config.policy.is_on(group.name), sum(counts.values()), group.summary)
        for rule, summary in rules.items():
            if rule != group.name:
                yield row(rule, group.name, config.policy.is_on(group.name, rule), counts[rule], summary)
    if added := project_rules(project)[0]:
        yield row("project", None, True, sum(hit_counts.get(each.id, 0) for each in added), f"From {PROJECT_FILE}")
        for each in added:
            yield row(each.id, "project", True, hit_counts.get(each.id, 0), each.message or each.action)


def switch(path: Path, name: str, *, on: bool) -> None:
    """Everything else in the file stays as it is, comments too."""
    import tomlkit

    if problem := load(path).policy.unknown(name):
        raise Failure(problem)
    text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    section: Any = document.setdefault("rules", tomlkit.table())
    wanted, opposite = ("enable", "disable") if on else ("disable", "enable")
    while name in section.get(opposite, ()):
        section[opposite].remove(name)
    if name not in section.setdefault(wanted, []):
        section[wanted].append(name)
    data = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n").encode()
    parse(data, path)
    rewrite(path, data)
