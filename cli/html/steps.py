"""What a timeline quotes from a prompt or call."""

from cli.calls import gist, summary
from storage.reader import Row
from storage.search import text_of

_MOST_CHARS = 1500


def said(row: Row) -> str:
    """A prompt or command with its lines; for other tools, the gist."""
    text = gist(row)
    return _cut(text) if text else summary(row)


def answer(row: Row) -> str:
    """Where it tells the story: the reply to a prompt, and why a call failed."""
    is_telling = not row["tool_name"] or row["status"] in ("failed", "rejected")
    return _cut(text_of(row["response"])) if is_telling else ""


def _cut(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    return text if len(text) <= _MOST_CHARS else f"{text[:_MOST_CHARS]} …"
