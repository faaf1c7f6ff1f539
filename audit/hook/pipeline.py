"""A hook call from top to bottom: read, judge, act, redact, append, answer."""

from collections.abc import Callable

from audit.claude.answer import write_answer
from audit.claude.message import parse_payload, read_message, salvage_payload
from audit.config.loading import load_for_hooks
from audit.error_log import log_error
from audit.home import Home
from audit.hook.context import Hook
from audit.hook.launcher import MAX_PAYLOAD_BYTES
from audit.hook.recording import record
from audit.hook.request import Request
from audit.rules import catalog
from audit.rules.judge import is_denied, judge, run, strictest_first
from audit.rules.model import Verdict
from storage.event import NewEvent
from storage.journal import Journal

_BYTES_PER_SECOND = 1_000_000  # redaction is slowest on text that consists of secrets
_OVERSIZED = f"The call is larger than {MAX_PAYLOAD_BYTES >> 20} MB, so it was not checked. Split it into smaller ones."


def handle(
    request: Request,
    home: Home,
    journal: Journal,
    reply: Callable[[bytes], None],
    allow_seconds: Callable[[float], None],
) -> None:
    request.adopt_environment()
    if len(request.payload) > _BYTES_PER_SECOND:
        allow_seconds(3 + len(request.payload) / _BYTES_PER_SECOND)
    hook = _read(request, home, journal, allow_seconds)
    original = hook.message

    if "oversized" in hook.event.facts:
        question = hook.config.policy.apply(Verdict("ask", "oversized", _OVERSIZED))
        verdicts = [question] if question and original.event == "PreToolUse" else []
    else:
        verdicts = judge(hook)
        if not is_denied(verdicts):
            verdicts = strictest_first(verdicts + run(catalog.STEPS, hook))

    try:
        record(hook, original, verdicts)
    except Exception as error:
        log_error(home, error)
        hook.tell(f"this call could not be recorded ({type(error).__name__}); see {home.error_log}")
    reply(write_answer(original.event, verdicts, hook.notices))

    for task in hook.afterwards:
        try:
            task()
        except Exception as error:
            log_error(home, error)


def _read(request: Request, home: Home, journal: Journal, allow_seconds: Callable[[float], None]) -> Hook:
    config, problem = load_for_hooks(home)
    notices = [problem] if problem else []
    event = NewEvent(request.event, event_id=request.event_id, time_us=request.arrived_us)
    if request.size > MAX_PAYLOAD_BYTES:
        payload = salvage_payload(request.payload)
        event.facts["oversized"] = request.size
    else:
        try:
            payload = parse_payload(request.payload)
        except ValueError as error:
            payload = {"unreadable": str(error), "stdin": request.payload.decode(errors="replace")}
            event.facts["unreadable"] = request.size
            notices.append(
                f"the input of this {request.event} hook was no JSON object; it is recorded, but not checked"
            )
    message = read_message(payload, request.event, request.env)
    return Hook(
        message=message,
        env=request.env,
        home=home,
        config=config,
        journal=journal,
        event=event,
        allow_seconds=allow_seconds,
        notices=notices,
    )
