"""A model that follows a script, in each client's API. A step is a text, a call `(tool, input)`, or a list of calls."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    def __init__(self, api, steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.api, self.steps, self.lock = api, list(steps), threading.Lock()
        self.replies, self.last_request = 0, ""
        self.usage = {"input_tokens": 0, "cache_read_tokens": 0, "output_tokens": 0}

    def events(self, request):
        """A request that offers no tools is one of the client's own, and takes no step."""
        step = "{}"
        if request.get("tools"):
            step, self.last_request = self.steps.pop(0) if self.steps else "Done.", json.dumps(request)
        self.replies += 1
        used = 100 + self.replies, 1000 * self.replies, 50 + self.replies
        self.usage = {name: count + more for (name, count), more in zip(self.usage.items(), used, strict=True)}
        id = f"{self.server_port}_{self.replies}"
        if isinstance(step, str):
            return self.api(id, step, [], *used)
        calls = [step] if isinstance(step[0], str) else step
        return self.api(id, None, [(f"call_{id}_{at}", *call) for at, call in enumerate(calls)], *used)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            events = self.server.events(request)
        named = ((f"event: {each['type']}\n" if "type" in each else "", json.dumps(each)) for each in events)
        body = "".join(f"{name}data: {data}\n\n" for name, data in named).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def responses(id, text, calls, fresh, cached, output):
    def item(call_id, name, given):
        if isinstance(given, str):
            return {"type": "custom_tool_call", "call_id": call_id, "name": name, "input": given}
        return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(given)}

    said = {
        "type": "message",
        "id": f"msg_{id}",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    usage = {"input_tokens": fresh + cached, "input_tokens_details": {"cached_tokens": cached}}
    usage |= {"output_tokens": output, "total_tokens": fresh + cached + output}
    return [
        {"type": "response.created", "response": {"id": id}},
        *({"type": "response.output_item.done", "item": each} for each in [item(*call) for call in calls] or [said]),
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def generate_content(id, text, calls, fresh, cached, output):
    parts = [{"functionCall": {"id": call_id, "name": name, "args": given}} for call_id, name, given in calls]
    usage = {"promptTokenCount": fresh + cached, "cachedContentTokenCount": cached}
    usage |= {"candidatesTokenCount": output - 9, "thoughtsTokenCount": 9}
    candidate = {"content": {"role": "model", "parts": parts or [{"text": text}]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def chat_completions(id, text, calls, fresh, cached, output):
    tool_calls = [
        {"index": at, "id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for at, (call_id, name, given) in enumerate(calls)
    ]
    delta = {"role": "assistant"} | ({"tool_calls": tool_calls} if calls else {"content": text})
    choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": fresh + cached, "prompt_tokens_details": {"cached_tokens": cached}}
    usage |= {"completion_tokens": output, "total_tokens": fresh + cached + output}
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 0, "model": "gpt-4.1"}
    return [chunk | {"choices": [choice], "usage": usage}]


def messages(id, text, calls, fresh, cached, output):
    usage = {"input_tokens": fresh, "cache_read_input_tokens": cached, "output_tokens": output}
    message = {"id": f"msg_{id}", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "usage": usage}
    blocks = [
        (
            {"type": "tool_use", "id": call_id, "name": name, "input": {}},
            "input_json",
            "partial_json",
            json.dumps(given),
        )
        for call_id, name, given in calls
    ]
    yield {"type": "message_start", "message": message}
    for at, (block, kind, field, value) in enumerate(blocks or [({"type": "text", "text": ""}, "text", "text", text)]):
        yield {"type": "content_block_start", "index": at, "content_block": block}
        yield {"type": "content_block_delta", "index": at, "delta": {"type": f"{kind}_delta", field: value}}
        yield {"type": "content_block_stop", "index": at}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}
