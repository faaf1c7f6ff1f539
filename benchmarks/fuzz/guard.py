"""Fuzz the readers and the rules, for crashes and for time that grows faster than the input. No command is run.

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
    from audit.guard import tables  # noqa: F401
    from audit.rules.context import Context
    from audit.shell import justfiles, makefiles, package_scripts, powershell, remote_runners  # noqa: F401
    from audit.shell.languages import evaluation, javascript, php, python, ruby, tokens  # noqa: F401


SMALL_BYTES, GROWTH, NOTICEABLE_SECONDS = 2000, 16, 0.002
# An input that starts with one of these commands and a NUL is the file that the command reads.
FILES = {
    "python3 f": "import os\ndef f(a):\n    os.system(f'rm -r {a}' + '/')\nfor x in ['a']: f(x)",
    "node f": "const {exec} = require('child_process'); ['a'].forEach(a => exec(`rm -r ${a}`))",
    "php f": '<?php function f($a) { exec("rm -r $a" . "/"); } f("a");',
    "ruby f": 'def f(a)\n system("rm -r #{a}")\nend\n%w[a].each { |a| f(a) }',
    "perl f": 'sub f { my $a = "a"; system("rm -r $a") } f(); s/a/b/;',
    "awk -f f": '/a/ { system("rm -r " $1); print "a" | "sh" }',
    "make -f f": "A := a\nall: b\n\trm -r $(A) $@\n%:\n\t$(call A,b)",
    "just -f f": 'a := "a"\nall b="c": (d a)\n    rm -r {{a}}\nd *e:\n    {{e}}',
    "psql -f f": "WITH a AS (DELETE FROM b) UPDATE c SET d = 'e' WHERE 1 = 1 OR f; \\i f",
    "cp f package.json; npm test": '{"scripts": {"pretest": "npm run a", "test": "rm -r a", "a": "run-s *"}}',
}


def judge(text):
    reader, _, content = text.partition("\0")
    verdict_on(f"cat > f <<'END'\n{content}\nEND\n{reader}" if reader in FILES else text)


def crash(_hook, _step, error):
    raise error


def seconds(head, piece, tail, size):
    text = head + piece * (size // len(piece)) + tail
    started = time.process_time()
    judge(text)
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
    judge(text)
    if crc32(data) % 97 == 0:  # it takes a hundred times as long as the rest
        check_growth(text, crc32(data))


if __name__ == "__main__":
    Context.fault = crash
    corpus = tempfile.mkdtemp(prefix="fuzz-guard-")
    seeds = [*(case.command for case in cases()), *map("\0".join, FILES.items())]
    for number, seed in enumerate(seeds):
        Path(corpus, str(number)).write_text(seed)
    atheris.Setup([sys.argv[0], "-max_len=300", f"-artifact_prefix={corpus}/", *sys.argv[1:], corpus], test)
    atheris.Fuzz()
