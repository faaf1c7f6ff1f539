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
    from audit.app.export import expand
    from audit.assistants.claude.settings import EVENTS
    from audit.redact.redactor import Redactor
    from tests.support.inline import InlineMachine

CASES = Path(__file__).parents[2] / "tests/redact"
SMALL_BYTES, GROWTH, NOTICEABLE_SECONDS = 1000, 32, 0.001

redactor = Redactor()
machine = InlineMachine(tempfile.mkdtemp(prefix="fuzz-redactor-"))


def record(stdin):
    """The machine fails on any fault of the hook."""
    machine.send("PreToolUse", stdin)
    reader = machine.writer.reader()
    event = reader.event(reader.head()[0])
    expand(reader, event)
    for digest in event.digests():
        if (content := reader.content(digest)).salt:
            json.loads(content.data, parse_constant=sys.exit)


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
