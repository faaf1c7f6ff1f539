"""What known values cost: harmless text that they mask, and a hook's time. No command is run.

`TEXTS` names further files to read beside Python's library: JSON lines with a `command`, or transcripts.
"""

import gzip
import json
import os
import random
import re
import string
from collections import Counter
from contextlib import closing
from pathlib import Path

from audit.model.actions import Run
from audit.recording.marks import Marks
from audit.redact.detector import encoded
from audit.redact.redactor import Redactor
from audit.shell.reader import read
from benchmarks.bench_hook import COMMANDS, real_text
from benchmarks.timing import medians, show, show_ratio
from tests.support.machine import Machine


def texts_of(path):
    files = sorted(path.rglob("*.jsonl")) if path.is_dir() else [path]
    for file in files:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", errors="replace") as lines:
            for line in lines:
                is_command = line.startswith('{"command"')
                yield (json.loads(line)["command"], True) if is_command else (line, False)


def library():
    for path in sorted(Path(re.__file__).parents[1].rglob("*.py")):
        if not {"test", "site-packages"}.intersection(path.parts):
            yield path.read_text(errors="replace"), False


def show_losses(name, texts):
    """All is learnt first, so each text meets every value, as if they were one long history read twice."""
    redactor = Redactor()
    for text, is_command in texts:
        if is_command:
            Marks(Run(text), read(text, "/srv/app", {}), redactor, on_disk=False)
        redactor.text(text)
    changed, values = 0, Counter()
    for text, _ in texts:
        data = encoded(text)
        detected = redactor.detected(data)
        spans = [span for span in redactor.recognised(data) if not any(a <= span[0] < b for a, b in detected)]
        changed += bool(spans)
        values.update({data[start:end].decode(errors="replace") for start, end in spans})
    show(f"{name}: of {len(texts):,} texts, masked by value alone", changed, "texts", note=str(values.most_common(30)))


def show_latency(machine):
    text = real_text(1_000_000)

    def hook_on(machine):
        def timer(n):
            given = {"command": f"{COMMANDS[n % len(COMMANDS)]} # {n}"}
            return machine.after("Bash", given, machine.new_id(), {"stdout": text[n * 2000 :][:2000]}).seconds

        machine.worker()
        return timer

    chance = random.Random(1)
    values = ("".join(chance.choices(string.ascii_letters + string.digits, k=20)) for _ in range(10_000))
    output = "".join(f"password={value}\n" for value in values)
    with closing(Machine(machine.root / "other").install()) as knowing:
        knowing.after("Bash", {"command": "./list"}, knowing.new_id(), {"stdout": output})
        show_ratio("hook with 10,000 known values / with none", *medians(400, hook_on(knowing), hook_on(machine)), 1.03)


def run(machine):
    show_losses("Python's library", list(library()))
    for path in map(Path, os.environ.get("TEXTS", "").split()):
        show_losses(path.name, list(texts_of(path)))
    show_latency(machine)
