"""What an event is worth telling someone, as a line of text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from audit.assistants.gist import gist_of
from audit.config.notify import Topic
from storage.clock import timestamp
from storage.event import Event, Facts
from storage.format1 import moment_of
from storage.oversight_facts import Oversight, PolicyState, Terms, oversight_of
from storage.reader import Reader

_BUDGET_RULE = "budget"
_VERBS = {"deny": "denied", "ask": "asked about", "warn": "warned about"}


class Alert(NamedTuple):
    time_us: int
    topics: set[Topic]
    headline: str
    detail: str = ""  # users' text, to be redacted once more and cut
    is_machine_wide: bool = False


class _Change(NamedTuple):
    words: str
    detail: str = ""
    is_machine_wide: bool = False


def alerts_of(reader: Reader, event: Event) -> Iterator[Alert]:
    facts = msgspec.json.decode(event.facts)
    when, host = f"{timestamp(event.time_us)[:19]} UTC", facts.get("host")
    who = f"{when} {facts.get('user')}@{host}"
    for words, detail, is_machine_wide in _changes(oversight_of(event)):
        whose = f"{when} {host}" if is_machine_wide else who
        yield Alert(event.time_us, {"rules"}, f"{whose}: {words}", detail, is_machine_wide)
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


def _changes(fact: Oversight) -> Iterator[_Change]:
    if hooks := fact.hooks:
        found = "the hooks are gone" if hooks.are_gone else "the hooks are in place"
        words = {"install": "hooks were installed", "uninstall": "hooks were uninstalled"}.get(hooks.why, found)
        yield _Change(words, is_machine_wide=hooks.is_machine_wide)
    if (rules := fact.rules) and not rules.is_managed:
        off = f"; switched off: {', '.join(rules.off)}" if rules.off else ""
        yield _Change(f"the rules of {rules.project} changed" if rules.project else f"the rules changed{off}")
    if fact.policy:
        yield from _policy_changes(fact.policy.before, fact.policy.now)
    if fact.missed:
        calls = "1 call" if fact.missed == 1 else f"{fact.missed:,} calls"
        sessions = ", ".join(fact.missed_sessions)
        yield _Change(f"{calls} ran without hooks", f"(`audit server missed` lists them) in session {sessions}")


def _policy_changes(before: PolicyState, now: PolicyState) -> Iterator[_Change]:
    if now.mistake and now.mistake != before.mistake:
        yield _Change("the policy has a mistake:", now.mistake, is_machine_wide=True)
    if before.mistake and not now.mistake:
        yield _Change("the policy is mended", is_machine_wide=True)
    if news := _difference(before.policy, now.policy):
        yield _Change("the policy changed:", news, is_machine_wide=True)
    if news := _difference(before.own, now.own):
        ignored = f"; ignored, as weaker than the policy: {', '.join(now.ignored)}" if now.ignored else ""
        yield _Change("the user's own file changed:", news + ignored)


def _difference(before: Terms, now: Terms) -> str:
    terms = {
        "added": [term for term in now if term not in before],
        "removed": [term for term in before if term not in now],
        "altered": [term for term in now if term in before and now[term] != before[term]],
    }
    return "; ".join(f"{verb} {', '.join(some)}" for verb, some in terms.items() if some)


def _command(reader: Reader, facts: Facts) -> str:
    part = next((call["request"] for call in facts.get("calls", ()) if "request" in call), None)
    if not (content := part and reader.text(part["digest"])):
        return "a call whose text is gone"
    request: dict[str, Any] = msgspec.json.decode(content.plain())
    tool, given = request.get("tool_name"), request.get("tool_input")
    if not tool:
        return "a prompt"
    return f"{tool}: {gist_of(given) or '…'}" if isinstance(given, dict) else str(tool)
