"""Fuzz the shell reader and the rules, for crashes and for time that grows faster than the input. No command is run.

`python -m benchmarks.fuzz.guard -max_total_time=60` needs `pip install atheris`, and takes libFuzzer's options.
"""

import sys
import tempfile
import time
from pathlib import Path
from zlib import crc32

import atheris

with atheris.instrument_imports(include=["audit.shell", "audit.guard"]):
    from audit.app.self_test import cases, verdict_on
    from audit.rules.context import Context


SMALL_BYTES, GROWTH, NOTICEABLE_SECONDS = 2000, 16, 0.002


def crash(_hook, _step, error):
    raise error


def seconds(head, piece, tail, size):
    text = head + piece * (size // len(piece)) + tail
    started = time.process_time()
    verdict_on(text)
    return time.process_time() - started


def check_growth(text, choice):
    """A piece of the input is repeated in its place. Which piece follows from the input, so a find can be repeated."""
    start, end = sorted(divmod(choice % (len(text) + 1) ** 2, len(text) + 1))
    parts = text[:start], text[start:end] or " ", text[end:]
    if seconds(*parts, SMALL_BYTES) > NOTICEABLE_SECONDS:
        small, large = (seconds(*parts, size) for size in (SMALL_BYTES, SMALL_BYTES * GROWTH))
        assert large < max(1, small * GROWTH * 4), f"{small:.3f} s, then {large:.3f} s for {parts}"


def test(data):
    text = data.decode(errors="surrogateescape")
    verdict_on(text)
    if crc32(data) % 97 == 0:  # it takes a hundred times as long as the rest
        check_growth(text, crc32(data))


if __name__ == "__main__":
    Context.fault = crash
    corpus = tempfile.mkdtemp(prefix="fuzz-guard-")
    for number, case in enumerate(cases()):
        Path(corpus, str(number)).write_text(case.command)
    atheris.Setup([sys.argv[0], "-max_len=300", f"-artifact_prefix={corpus}/", *sys.argv[1:], corpus], test)
    atheris.Fuzz()
