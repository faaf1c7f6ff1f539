"""The hooks of any assistant on a `Machine`, started as that client starts them."""

import json
import subprocess

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/hook-audit.json",
}
OTHERS = list(SETTINGS)[1:]
SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "copilot": "Bash"}

_GEMINIS = {
    "UserPromptSubmit": "BeforeAgent",
    "PreToolUse": "BeforeTool",
    "PostToolUse": "AfterTool",
    "Stop": "AfterAgent",
}


def answer_in(output):
    """Its lines, as one object."""
    return {key: value for line in output.splitlines() for key, value in json.loads(line).items()}


class Hooks:
    def __init__(self, machine, name):
        self.machine, self.name, self.settings = machine, name, machine.user_home / SETTINGS[name]

    def install(self):
        self.machine.audit("install", "--no-import", "--assistant", self.name)
        return self

    def own_name(self, event):
        return _GEMINIS.get(event, event) if self.name == "gemini" else event

    def argv(self, event):
        if self.name == "claude":
            return self.machine.hook_argv(event)
        entry = json.loads(self.settings.read_text())["hooks"][self.own_name(event)][-1]
        return ["bash", "-c", entry.get("bash") or entry["hooks"][0]["command"]]

    def payload(self, event, **fields):
        common = {"hook_event_name": self.own_name(event), "session_id": "s1", "cwd": str(self.machine.project)}
        return json.dumps(common | fields).encode()

    def send(self, event, **fields):
        data = self.payload(event, **fields)
        done = subprocess.run(self.argv(event), input=data, capture_output=True, env=self.machine.env)
        assert done.returncode == 0, done
        self.machine.after_answer()
        return answer_in(done.stdout)

    def before(self, tool, given, id=None, **fields):
        return self.send("PreToolUse", **self.call(tool, given, id or self.machine.new_id()), **fields)

    def after(self, tool, given, id=None, response="ok", **fields):
        return self.send("PostToolUse", **self.call(tool, given, id), **self.outcome(response), **fields)

    def outcome(self, response, has_ended=True):
        """Codex tells how a command ended only in its session file."""
        ending = "\n<shellId: 1 completed with exit code 0>" if has_ended else ""
        return {
            "claude": {"tool_response": response},
            "codex": {"tool_response": response},
            "gemini": {"tool_response": {"llmContent": response, "returnDisplay": response}},
            "copilot": {"tool_result": {"result_type": "success", "text_result_for_llm": response + ending}},
        }[self.name]

    def closing(self, text):
        return {"prompt_response" if self.name == "gemini" else "last_assistant_message": text}

    def call(self, tool, given, id):
        ids = {"tool_use_id": id} if self.name in ("claude", "codex") else {}
        return {"tool_name": tool, "tool_input": given, **ids}

    def shell(self, command, **fields):
        return self.before(SHELLS[self.name], {"command": command}, **fields)

    def denial(self, answer):
        """Its reason, if the answer is one that this client obeys as a denial."""
        if self.name == "gemini":
            return answer["reason"] if answer.get("decision") == "deny" else None
        fields = answer if self.name == "copilot" else answer.get("hookSpecificOutput", {})
        return fields["permissionDecisionReason"] if fields.get("permissionDecision") == "deny" else None
