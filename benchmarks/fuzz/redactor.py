"""Fuzz the way from a hook's stdin to the stored JSON, for crashes and for time that grows faster than the input.

`python -m benchmarks.fuzz.redactor -max_total_time=60` needs `pip install atheris`, and takes libFuzzer's options.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from zlib import crc32

import atheris

with atheris.instrument_imports(include=["audit"]):
    from audit.claude.events import describe, payload_of, redacted_payload
    from audit.claude.message import parse_payload, read_message, salvage_payload
    from audit.claude.settings import EVENTS
    from audit.redact.redactor import Redactor
    from storage.event import NewEvent

CASES = Path(__file__).parents[2] / "tests/redact"
SMALL_BYTES, GROWTH, NOTICEABLE_SECONDS = 1000, 32, 0.001

redactor = Redactor()


class NothingRecorded:
    def status(self, call_id):
        return None

    def salt_of_request(self, call_id, request):
        return None


def record(stdin):
    try:
        payload = parse_payload(stdin)
    except ValueError:
        payload = salvage_payload(stdin) | {"stdin": stdin.decode(errors="replace")}
    event = NewEvent(read_message(payload, "PreToolUse", {}).event)
    describe(event, redacted_payload(payload, redactor), NothingRecorded())
    stored = {content.digest: json.loads(content.data, parse_constant=sys.exit) for content in event.contents}
    payload_of(event.facts, lambda part: part and stored[part["digest"]])


def seconds(head, piece, tail, size):
    text = head + piece * (size // len(piece)) + tail
    started = time.process_time()
    list(redactor.secrets(text))
    return time.process_time() - started


def check_growth(data):
    """A piece of the input is repeated in its place. Which piece follows from the input, so a find can be repeated."""
    start, end = sorted(divmod(crc32(data) % (len(data) + 1) ** 2, len(data) + 1))
    parts = data[:start], data[start:end] or b" ", data[end:]
    if seconds(*parts, SMALL_BYTES) > NOTICEABLE_SECONDS:
        small, large = (seconds(*parts, size) for size in (SMALL_BYTES, SMALL_BYTES * GROWTH))
        assert large < small * GROWTH * 4, f"{small:.3f} s, then {large:.3f} s for {parts}"


def test(data):
    record(data)
    if crc32(data) % 4 == 0:  # it takes twenty times as long as the rest
        check_growth(data)


def seeds():
    for table in CASES.glob("*.txt"):
        yield from table.read_text().replace("«", "Xy7").replace("»", "9kQ").splitlines()
    call = {"tool_name": "Bash", "tool_use_id": "a", "tool_input": {"args": ["a", "b"]}, "tool_response": [1.5, None]}
    for event in EVENTS:
        yield json.dumps({"hook_event_name": event, "prompt": "\ud83d", "duration_ms": 1, "tool_calls": [call], **call})


if __name__ == "__main__":
    corpus = tempfile.mkdtemp(prefix="fuzz-redactor-")
    for number, seed in enumerate(seeds()):
        Path(corpus, str(number)).write_text(seed.replace("⏎", "\n"))
    atheris.Setup([sys.argv[0], "-max_len=600", f"-artifact_prefix={corpus}/", *sys.argv[1:], corpus], test)
    atheris.Fuzz()
