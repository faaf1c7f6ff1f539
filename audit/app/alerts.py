"""What an event is worth telling someone, as a line of text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from audit.assistants.gist import gist_of
from audit.config.notify import Topic
from storage.clock import timestamp
from storage.event import Event, Facts
from storage.format1 import moment_of
from storage.oversight_facts import Oversight, oversight_of
from storage.reader import Reader

_BUDGET_RULE = "budget"
_VERBS = {"deny": "denied", "ask": "asked about", "warn": "warned about"}


class Alert(NamedTuple):
    time_us: int
    topics: set[Topic]
    headline: str
    detail: str = ""  # users' text, to be redacted once more and cut


def alerts_of(reader: Reader, event: Event) -> Iterator[Alert]:
    facts = msgspec.json.decode(event.facts)
    who = f"{timestamp(event.time_us)[:19]} UTC {facts.get('user')}@{facts.get('host')}"
    if change := _change(oversight_of(event)):
        yield Alert(event.time_us, {"rules"}, f"{who}: {change}")
    enforced = [each for each in facts.get("verdicts", ()) if not each.get("observed") and each["decision"] in _VERBS]
    if moment_of(event.type, facts) == "stop":  # a Stop that is held is part of the work
        return
    for at, verdict in enumerate({(each["rule"], each["decision"]): each for each in enforced}.values()):
        topics: set[Topic] = {"budget"} if verdict["rule"] == _BUDGET_RULE else set()
        if at == 0 and verdict["decision"] != "warn":  # the strictest is what happened
            topics.add(verdict["decision"])
        if topics:
            headline = f"{who}: {verdict['rule']} {_VERBS[verdict['decision']]}"
            yield Alert(event.time_us, topics, headline, _command(reader, facts))


def _change(fact: Oversight) -> str | None:
    if hooks := fact.hooks:
        found = "the hooks are gone" if hooks.are_gone else "the hooks are in place"
        return {"install": "hooks were installed", "uninstall": "hooks were uninstalled"}.get(hooks.why, found)
    if rules := fact.rules:
        off = f"; switched off: {', '.join(rules.off)}" if rules.off else ""
        return f"the rules of {rules.project} changed" if rules.project else f"the rules changed{off}"
    return f"{fact.missed:,} call(s) ran without hooks" if fact.missed else None


def _command(reader: Reader, facts: Facts) -> str:
    part = next((call["request"] for call in facts.get("calls", ()) if "request" in call), None)
    if not (content := part and reader.text(part["digest"])):
        return "a call whose text is gone"
    request: dict[str, Any] = msgspec.json.decode(content.plain())
    tool, given = request.get("tool_name"), request.get("tool_input")
    if not tool:
        return "a prompt"
    return f"{tool}: {gist_of(given) or '…'}" if isinstance(given, dict) else str(tool)
