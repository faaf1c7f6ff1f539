"""What a timeline quotes from a prompt or call."""

from cli.calls import parsed, summary
from storage.reader import Row
from storage.search import text_of

_MOST_CHARS = 1500


def said(row: Row) -> str:
    """A prompt or command with its lines; for other tools, the gist."""
    request = parsed(row["request"])
    given = request.get("tool_input", request) if isinstance(request, dict) else None
    text = given.get("command", None if row["tool_name"] else given.get("prompt")) if isinstance(given, dict) else None
    return _cut(text) if isinstance(text, str) else summary(row)


def answer(row: Row) -> str:
    """Where it tells the story: the reply to a prompt, and why a call failed."""
    is_telling = not row["tool_name"] or row["status"] in ("failed", "rejected")
    return _cut(text_of(row["response"])) if is_telling else ""


def _cut(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    return text if len(text) <= _MOST_CHARS else f"{text[:_MOST_CHARS]} …"
