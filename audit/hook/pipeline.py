"""A hook call from top to bottom: read, judge, act, redact, append, answer."""

from collections.abc import Callable

from audit.assistants.registry import ASSISTANTS, DEFAULT
from audit.config.loading import load_for_hooks
from audit.hook import pairing, stand_ins
from audit.hook.judge import judge, run
from audit.hook.launcher import MAX_PAYLOAD_BYTES
from audit.hook.oversight import oversee
from audit.hook.recording import record
from audit.hook.request import Request
from audit.model.assistant import Assistant
from audit.model.payloads import parse_payload
from audit.model.record import Payload
from audit.model.verdict import Verdict, is_denied, strictest_first
from audit.recording.error_log import log_error
from audit.recording.redactors import learn_surroundings, redactor_for
from audit.rules.checks import Rulebook
from audit.rules.context import Context, Outbox
from audit.rules.policy import Policy
from audit.system.home import Home
from storage.event import NewEvent
from storage.journal import Journal

_BYTES_PER_SECOND = 100_000  # redaction is slowest on text that consists of secrets
_OVERSIZED = f"The call is larger than {MAX_PAYLOAD_BYTES >> 20} MB, so it was not checked. Split it into smaller ones."


def handle(
    request: Request,
    home: Home,
    journal: Journal,
    rulebook: Rulebook,
    reply: Callable[[bytes], None],
    allow_seconds: Callable[[float], None],
) -> None:
    request.adopt_environment()
    if len(request.payload) > _BYTES_PER_SECOND:
        allow_seconds(3 + len(request.payload) / _BYTES_PER_SECOND)
    assistant = ASSISTANTS[request.assistant] if request.assistant else DEFAULT
    config, problem = load_for_hooks(home, rulebook.mistakes)
    outbox = Outbox(NewEvent(request.event, event_id=request.event_id, time_us=request.arrived_us))
    if problem:
        outbox.notices.append(problem)
    payload = _payload(request, assistant, outbox)
    redactor = redactor_for(home, config)
    context = Context(
        call=assistant.wire.read(payload, request.event, request.env),
        env=request.env,
        home=home,
        config=config,
        policy=Policy(config, rulebook.groups),
        get_redactor=lambda: redactor,
        assistants=ASSISTANTS,
        journal=journal,
        outbox=outbox,
        allow_seconds=allow_seconds,
    )
    learn_surroundings(context.redactor, context.call.project, context.env)
    context = pairing.completed(context, payload, rulebook.steps)
    try:
        oversee(context)
    except Exception as error:
        context.fault("recording the rules", error)
    verdicts = _on_oversized(context) if request.size > MAX_PAYLOAD_BYTES else _judge_and_act(context, rulebook)
    overdue = stand_ins.overdue_warnings(context)
    try:
        record(pairing.after_rewrite(context, verdicts), payload, verdicts)
    except Exception as error:
        log_error(home, error)
        context.tell(f"this call could not be recorded ({type(error).__name__}); see {home.error_log}")
    reply(assistant.wire.answer(context.call, verdicts + overdue, outbox.notices))
    for task in outbox.afterwards:
        try:
            task()
        except Exception as error:
            log_error(home, error)


def _payload(request: Request, assistant: Assistant, outbox: Outbox) -> Payload:
    if request.size > MAX_PAYLOAD_BYTES:
        outbox.event.facts["oversized"] = request.size
        return assistant.wire.salvage(request.payload)
    try:
        return parse_payload(request.payload)
    except ValueError as error:
        outbox.event.facts["unreadable"] = request.size
        outbox.notices.append(
            f"the input of this {request.event} hook was no JSON object; it is recorded, but not checked"
        )
        return {"unreadable": str(error), "stdin": request.payload.decode(errors="replace")}


def _on_oversized(context: Context) -> list[Verdict]:
    question = context.policy.apply(Verdict("ask", "oversized", _OVERSIZED))
    return stand_ins.obeyable(context, [question]) if question and context.call.moment == "before" else []


def _judge_and_act(context: Context, rulebook: Rulebook) -> list[Verdict]:
    verdicts, to_run = judge(context, rulebook.checks)
    if is_denied(verdicts := stand_ins.obeyable(context, verdicts)):
        return verdicts
    return stand_ins.obeyable(context, strictest_first(verdicts + run(rulebook.steps, to_run, earlier=verdicts)))
