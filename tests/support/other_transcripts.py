"""One short session in the format of each other client: a prompt, a failed command, an edit, and two responses."""

import json

AT = "2027-01-02T07:30:{:02}.000Z".format
USAGE = {"input_tokens": 300, "cache_read_tokens": 2000, "output_tokens": 100}
STATUSES = ["completed", "failed", "completed"]
PLACES = {
    "codex": "sessions/2027/01/02/rollout-2027-01-02T07-30-00-s1.jsonl",
    "gemini": "tmp/shop/chats/session-2027-01-02T07-30-s1.jsonl",
    "copilot": "session-state/s1/events.jsonl",
}
_PATCH = "*** Begin Patch\n*** Add File: a.txt\n+one\n*** End Patch\n"


def codex():
    def line(second, outer, **payload):
        return {"timestamp": AT(second), "type": outer, "payload": payload}

    def item(second, **fields):
        return line(second, "event_msg", type="item_completed", turn_id="turn#", item=fields)

    def used(second, n):
        usage = {"input_tokens": 1000 + 100 * n, "cached_input_tokens": 1000, "output_tokens": 50}
        yield line(second, "token_usage_record", response_id=f"r{n}#", model="gpt-5.5", usage=usage)
        info = {"total_token_usage": usage, "last_token_usage": usage}
        yield line(second, "event_msg", type="token_count", info=info)

    arguments = json.dumps({"cmd": "exit 3", "workdir": "sub"})
    return [
        line(0, "session_meta", id="s1", session_id="s1", cwd="/shop", history_mode="paginated"),
        item(1, type="UserMessage", id="u#", content=[{"type": "text", "text": "Tidy up"}]),
        line(2, "response_item", type="function_call", name="exec_command", call_id="c1#", arguments=arguments),
        *used(2, 1),
        item(3, type="CommandExecution", id="c1#", command=["bash", "-lc", "exit 3"], status="failed", exit_code=3),
        line(3, "response_item", type="function_call_output", call_id="c1#", output="Process exited with code 3"),
        line(4, "response_item", type="custom_tool_call", name="exec", call_id="c2#", input="tools.apply_patch()"),
        item(5, type="FileChange", id="e#", status="completed", changes={"/a": {"type": "add", "content": "one\n"}}),
        *used(6, 2),
        line(7, "event_msg", type="task_complete", last_agent_message="Done."),
    ]


def gemini():
    def reply(second, n, content="", **more):
        tokens = {"input": 1000 + 100 * n, "cached": 1000, "output": 30, "thoughts": 20}
        common = {"id": f"r{n}#", "timestamp": AT(second), "type": "gemini", "model": "gemini-2.5-pro"}
        return common | {"content": content, "tokens": tokens} | more

    def call(id, name, args, output, status="success"):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": id, "name": name, "args": args, "status": status, "timestamp": AT(3), "result": result}

    command = "c1#", "run_shell_command", {"command": "exit 3"}, "Output: \nExit Code: 3\nProcess Group PGID: 7"
    edit = call("c2#", "write_file", {"file_path": "a.txt", "content": "one\n"}, "Created")
    return [
        {"sessionId": "s1", "projectHash": "0", "kind": "main"},
        {"id": "same", "timestamp": AT(0), "type": "user", "content": [{"text": "<session_context>"}]},
        {"id": "u#", "timestamp": AT(1), "type": "user", "content": [{"text": "Tidy up"}]},
        reply(2, 1),
        {"$set": {"lastUpdated": AT(2)}},
        reply(2, 1, toolCalls=[call(*command, "scheduled")]),
        reply(2, 1, toolCalls=[call(*command), edit]),
        reply(6, 2, "Done."),
    ]


def copilot():
    def event(second, type, **data):
        return {"type": type, "data": data, "timestamp": AT(second)}

    def used(n):
        return {"model": "gpt-4.1", "inputTokens": 1000 + 100 * n, "cacheReadTokens": 1000, "outputTokens": 50}

    return [
        event(0, "session.start", sessionId="s1", context={"cwd": "/shop"}),
        event(1, "user.message", content="Tidy up", messageId="u#"),
        event(2, "session.usage_record", usage=used(1)),
        event(2, "tool.execution_start", toolCallId="c1#", toolName="bash", arguments={"command": "exit 3"}),
        event(3, "tool.execution_complete", toolCallId="c1#", success=True, shellExecution={"exitCode": 3}),
        event(4, "tool.execution_start", toolCallId="c2#", toolName="apply_patch", arguments=_PATCH),
        event(5, "tool.execution_complete", toolCallId="c2#", success=True, result={"content": "Added"}),
        event(6, "session.compaction_complete", compactionTokensUsed=used(2)),
        event(7, "assistant.message", content="Done."),
        event(8, "session.shutdown", modelMetrics={"gpt-4.1": {"usage": used(1)}}),
    ]


SESSIONS = {"codex": codex, "gemini": gemini, "copilot": copilot}


def text_of(lines):
    return "".join(f"{json.dumps(line)}\n" for line in lines)
