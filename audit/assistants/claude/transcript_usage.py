"""The usage in a transcript's lines, as the fact `reading`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from audit.assistants.claude.transcript_lines import SYNTHETIC, CacheCreation, ModelUsage, Said, ServerToolUse, Usage
from storage.usage_facts import Reading, Response, Tokens, Total


class UsageReader:
    def __init__(self, since_us: int = 0) -> None:
        self._since_us = since_us
        self._responses: dict[str, Response] = {}
        self._latest: tuple[object, ...] = ()
        self.readings: dict[str, Reading] = defaultdict(Reading)  # by session

    def take(self, said: Said) -> None:
        line = said.line
        if line.type == "assistant" and not self._is_repeat(said):
            for response in _responses(said):
                self._keep_largest(said.session, response)
        # A total from before `since` would bring in all the responses that are left out.
        elif line.type == "cost-state" and line.model_usage and (line.start_time or 0) * 1000 >= self._since_us:
            models = {model: _total(usage) for model, usage in line.model_usage.items()}
            self.readings[said.session].totals.append(Total(said.time_us, models, line.start_time))

    def _is_repeat(self, said: Said) -> bool:
        message, before = said.message, self._latest
        self._latest = message.id, said.line.request_id, said.session, message.model, message.stop_reason, message.usage
        return bool(message.id) and self._latest == before

    def _keep_largest(self, session: str, response: Response) -> None:
        """A response is written once for each of its content blocks, the first times with part of its output."""
        kept = self._responses.setdefault(response.id, response)
        if kept is response:
            self.readings[session].responses.append(response)
        elif response.size() > kept.size():
            for field in (*Tokens.__struct_fields__, "speed"):
                setattr(kept, field, getattr(response, field))
        kept.is_partial &= response.is_partial


def _responses(said: Said) -> Iterator[Response]:
    line, message = said.line, said.message
    if not message.usage or message.model == SYNTHETIC:
        return
    id = message.id or line.uuid or str(said.time_us)
    id = id if line.request_id else f"{said.session}:{id}"  # some gateways number their responses from one
    model = message.model or "(unknown)"
    common: dict[str, Any] = {"time_us": said.time_us, "agent": line.agent, "session": line.copied_from}
    yield _response(message.usage, id=id, model=model, is_partial=not message.stop_reason, **common)
    advice = (usage for usage in message.usage.iterations or () if usage.type == "advisor_message")
    for number, usage in enumerate(advice):
        yield _response(usage, id=f"{id}:{number}", model=usage.model or model, kind="advisor", **common)


def _response(usage: Usage, **fields: Any) -> Response:
    written = usage.cache_creation or CacheCreation()
    for_an_hour = written.ephemeral_1h_input_tokens or 0
    cache_write = usage.cache_creation_input_tokens or for_an_hour + (written.ephemeral_5m_input_tokens or 0)
    return Response(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_write=cache_write,
        cache_write_1h=min(for_an_hour, cache_write),
        cache_read=usage.cache_read_input_tokens or 0,
        web_searches=(usage.server_tool_use or ServerToolUse()).web_search_requests or 0,
        speed=usage.speed or "standard",
        **fields,
    )


def _total(usage: ModelUsage) -> Tokens:
    return Tokens(
        input=usage.input_tokens or 0,
        output=usage.output_tokens or 0,
        cache_write=usage.cache_creation_input_tokens or 0,
        cache_read=usage.cache_read_input_tokens or 0,
        web_searches=usage.web_search_requests or 0,
    )
