"""Transcripts as Claude Code writes them, and whole histories whose totals are known."""

import itertools
import json
import random
import re
import uuid
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

SONNET, OPUS, HAIKU = "claude-sonnet-4-5-20250929", "claude-opus-4-7", "claude-haiku-4-5-20251001"
TOKENS = ("input_tokens", "output_tokens", "cache_write_tokens", "cache_read_tokens")

_numbers = itertools.count(1)


def new_id():
    return str(uuid.UUID(int=random.Random(next(_numbers)).getrandbits(128)))


def usage(input=0, output=0, write=0, write_1h=0, read=0, **more):
    return {
        "input_tokens": input,
        "output_tokens": output,
        "cache_creation_input_tokens": write + write_1h,
        "cache_read_input_tokens": read,
        "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": write_1h},
        **more,
    }


class Transcript:
    """Each method adds lines; `save` appends those that the file lacks."""

    def __init__(self, claude, session="s1", cwd="/srv/shop", at="2026-03-02T10:00:00Z", model=SONNET, agent=None):
        self.claude, self.session, self.cwd, self.model, self.agent = Path(claude), session, str(cwd), model, agent
        self.now = datetime.fromisoformat(at) if isinstance(at, str) else at
        self.started_ms = int(self.now.timestamp() * 1000)
        name = f"{session}/subagents/agent-{agent}" if agent else session
        self.path = self.claude / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd) / f"{name}.jsonl"
        self.lines, self._saved = [], 0

    def add(self, type, seconds=1, **fields):
        self.now += timedelta(seconds=seconds)
        time = self.now.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        whose = {"sessionId": self.session, "cwd": self.cwd, "isSidechain": bool(self.agent), "agentId": self.agent}
        self.lines.append({"type": type, "uuid": new_id(), "timestamp": time, **whose, **fields})
        return self

    def prompt(self, text, id=None, **fields):
        return self.add("user", promptId=id or new_id(), message={"role": "user", "content": text}, **fields)

    def respond(self, used=None, block="Done.", id=None, stop="end_turn", model=None, **fields):
        id, block = id or f"msg_{new_id()}", {"type": "text", "text": block} if isinstance(block, str) else block
        message = {"id": id, "model": model or self.model, "content": [block], "stop_reason": stop, "usage": used}
        return self.add("assistant", **{"requestId": f"req_{id}", "message": message} | fields)

    def use(self, tool, given, id, used=None):
        return self.respond(used, {"type": "tool_use", "id": id, "name": tool, "input": given}, stop="tool_use")

    def result(self, id, content="ok", error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": id, "content": content, "is_error": error}
        return self.add("user", message={"role": "user", "content": [block]}, **fields)

    def call(self, tool, given, content="ok", id=None, used=None, **fields):
        id = id or f"toolu_{new_id()}"
        return self.use(tool, given, id, used).result(id, content, **fields)

    def total(self, output, model=None):
        """The line that the client writes when it exits."""
        models = {model or self.model: {"outputTokens": output}}
        self.lines.append(
            {"type": "cost-state", "sessionId": self.session, "startTime": self.started_ms, "modelUsage": models}
        )
        return self

    def subagent(self, name, model=None):
        return Transcript(self.claude, self.session, self.cwd, self.now, model or self.model, name)

    def fork(self, session, names_origin=False):
        fork = Transcript(self.claude, session, self.cwd, self.now, self.model)
        origin = {"requestSessionId": self.session} if names_origin else {}
        fork.lines = [line | {"sessionId": session} | origin for line in self.lines if line["type"] != "cost-state"]
        fork.started_ms = self.started_ms
        return fork

    def write(self, data):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)
        return self

    def save(self):
        new, self._saved = self.lines[self._saved :], len(self.lines)
        return self.write("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in new).encode())


def make_history(claude, sessions, seed=1, days=90, chars=2500, projects=("/srv/shop", "/srv/wiki", "/etc/nginx")):
    """Sessions of about 50 calls that end yesterday, with subagents and forks. Returns the true sums."""
    rng, truth = random.Random(seed), Counter()
    code = Path(random.__file__).read_text() * 4

    def text(median):
        length = min(int(median * rng.lognormvariate(0, 1)) + 1, len(code) // 2)
        return code[(start := rng.randrange(len(code) // 2)) : start + length]

    def used():
        amounts = rng.randint(1, 9), rng.randint(20, 900), rng.randint(200, 4000), rng.randint(9000, 150_000)
        truth.update(dict(zip(TOKENS, amounts, strict=True)))
        return usage(amounts[0], amounts[1], write_1h=amounts[2], read=amounts[3])

    def turn(transcript):
        transcript.prompt(text(chars / 20), seconds=rng.uniform(5, 300))
        for _ in range(rng.randint(2, 20)):
            path = f"{transcript.cwd}/{rng.choices(['app', 'orders', 'cart', 'mail'], [6, 4, 2, 1])[0]}.py"
            tool, given, seconds = rng.choice(
                [
                    ("Bash", {"command": rng.choice(["make test", "git diff --stat", "ssh web1 uptime"])}, 2),
                    ("Read", {"file_path": path}, 0.02),
                    ("Grep", {"pattern": "order_id"}, 0.1),
                    ("Edit", {"file_path": path, "old_string": text(chars / 20), "new_string": text(chars / 20)}, 0.05),
                ]
            )
            output, has_failed = text(chars), rng.random() < (0.1 if tool == "Bash" else 0.01)
            outcome = {"error": has_failed, "seconds": seconds * rng.lognormvariate(0, 1), "toolUseResult": output}
            transcript.now += timedelta(seconds=rng.uniform(2, 15))
            transcript.call(tool, given, output, used=used(), **outcome)
            truth["calls"] += 1
        return transcript.respond(used(), text(chars / 5))

    for _ in range(sessions):
        start = datetime.now(UTC) - timedelta(rng.uniform(1, days))
        main = Transcript(claude, new_id(), rng.choice(projects), start, rng.choice([SONNET, OPUS]))
        for _ in range(rng.randint(1, 7)):
            turn(main)
        main.save()
        if rng.random() < 0.4:
            turn(main.subagent(new_id()[:8], HAIKU)).save()
        if rng.random() < 0.05:
            turn(main.fork(new_id())).save()
    return truth
