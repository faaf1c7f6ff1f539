"""A report on a prompt or call as a fact, with its texts redacted and attached to the event."""

from typing import NamedTuple

from audit.model.record import Payload, Report
from audit.recording.marks import Marks
from audit.redact.redactor import Redactor
from storage.call_facts import CallFact, ids_of, is_setback, prompt_request, tool_request


class Texts(NamedTuple):
    """Of a report, redacted."""

    request: Payload
    response: Payload | None


def redacted_texts(report: Report, marks: Marks | None, redactor: Redactor) -> Texts:
    if marks:
        marks.learn(report.given, report.response, has_failed=is_setback(report.status))
    key = "tool_input" if report.tool else "prompt"  # a user's own key may name it
    wrapped, response = redactor.values([{key: report.given}, report.response])
    (given,) = wrapped.values()
    if marks:
        given, response = marks.on_input(given), marks.on_output(response)
    return Texts(tool_request(report.tool, given) if report.tool else prompt_request(given), response)


def call_fact(report: Report, texts: Texts) -> CallFact:
    """Without the parts that point at its texts."""
    call = CallFact(stage=report.stage, status=report.status)
    if report.tool:
        call["tool"], call["kind"] = report.tool, report.action.kind
    if report.id:
        call["id"] = report.id
    if ids := ids_of(texts.request.get("tool_input")):
        call["ids"] = ids
    if report.tool_ms is not None:
        call["tool_ms"] = report.tool_ms
    return call
