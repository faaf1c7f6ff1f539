"""The pages in Chromium, and history to show on them."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.tools import program

ATTACK = "</script></svg><img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
AXE = Path(__file__).parents[2] / ".tools/axe/node_modules/axe-core/axe.min.js"


class Site:
    def __init__(self, address, pid):
        self.pid = pid
        self.origin, _, self.token = address.partition("/?token=")

    def address(self, path):
        return f"{self.origin}{path}{'&' if '?' in path else '?'}token={self.token}"

    def get(self, path, *, with_token=True, **headers):
        request = Request(self.address(path) if with_token else self.origin + path, headers=headers)
        try:
            answer = build_opener(ProxyHandler({})).open(request)
        except HTTPError as refusal:
            answer = refusal
        with answer:
            return answer.status, answer.read().decode()

    def text(self, path):
        status, text = self.get(path)
        assert status == 200, text.partition("<main")[2][:500]
        return text


@contextmanager
def serving(machine, *options):
    with machine.start("ui", "--no-open", *options) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield Site(address, server.pid)
        finally:
            server.kill()


def serious_findings(page):
    """By axe; and a page that is wider than its window."""
    if not AXE.exists():
        program("axe-core")
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({preload: false})")["violations"]
    found = [each["id"] for each in violations if each["impact"] in ("serious", "critical")]
    return found if page.evaluate("document.documentElement.scrollWidth <= innerWidth") else [*found, "too wide"]


def import_calls(machine, calls):
    """Each is a time, a tool, the client's report and perhaps the tool's input."""
    lines = []
    for id, (time, tool, result, *given) in enumerate(calls):
        common = {"sessionId": "old", "timestamp": time.isoformat(), "cwd": "/srv/shop"}
        use = {
            "type": "tool_use",
            "id": f"t{id}",
            "name": tool,
            "input": given[0] if given else {"command": f"step {id}."},
        }
        message = {"id": f"m{id}", "model": "claude-sonnet-4-5", "content": [use], "usage": {"output_tokens": 100_000}}
        answer = {"content": [{"type": "tool_result", "tool_use_id": f"t{id}", "content": "ok"}]}
        lines.append(common | {"type": "assistant", "uuid": f"a{id}", "message": message})
        lines.append(common | {"type": "user", "uuid": f"u{id}", "message": answer, "toolUseResult": result})
    machine.transcripts.mkdir(parents=True)
    (machine.transcripts / "old.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    machine.audit("import")


def days_ago(days):
    return datetime.now(UTC) - timedelta(days)
