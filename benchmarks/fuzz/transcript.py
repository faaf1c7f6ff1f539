"""Fuzz the way from a transcript to a report, for crashes and for time that grows faster than the input.

`python -m benchmarks.fuzz.transcript -max_total_time=60` needs `pip install atheris`, and takes libFuzzer's options.
"""

import json
import random
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from zlib import crc32

import atheris

with atheris.instrument_imports(include=["audit.assistants", "audit.usage", "storage.projections"]):
    from audit.assistants.registry import ASSISTANTS, DEFAULT
    from audit.redact.redactor import Redactor
    from audit.reports.changes import Changes
    from audit.reports.overview import overview
    from audit.reports.timeline import steps
    from audit.system.home import Home
    from audit.usage.harvest import harvest
    from audit.usage.prices import Prices
    from audit.usage.unread import unread
    from audit.usage.unrecorded import Sieve
    from storage import fold, schema
    from storage.filters import Filters
    from storage.journal import Journal, insert_new
    from storage.reads.history import History

    for each in ASSISTANTS.values():
        each.preload()
from tests.support.other_transcripts import SESSIONS
from tests.support.transcripts import Transcript, usage

FEW_COPIES, GROWTH = 100, 20
ODD_VALUES = [
    *(None, True, 0, -1, 1.5, 10**12 - 1, 2**63, 10**400, float("nan"), [], {}, [{}], [None], ""),
    *("\0", "\ud83d", "x" * 256, "#", "s1", "<synthetic>", "<command-name>", "[Request interrupted by user"),
    *("1971-01-01T00:00:00+23:59", "8999-12-31T23:59:59-23:59", "2026-03-02"),
]

folder = Path(tempfile.mkdtemp(prefix="fuzz-transcript-"))
(transcripts := folder / "transcripts").mkdir()
home, redactor = Home(folder, folder), Redactor()
journal, prices = Journal(home.journal), Prices(home, {})


def imported(data, *, reported):
    """The seconds that the import took. It is rolled back, so that a find can be repeated."""
    path = transcripts / "s1.jsonl"
    path.write_bytes(data)
    claiming = (
        each for each in ASSISTANTS.values() if each is not DEFAULT and any(each.transcripts.found_in(transcripts))
    )
    assistant, started = next(claiming, DEFAULT), time.process_time()
    with journal.transaction() as reader:
        for piece in list(unread(reader, assistant, [str(path)], "all")):
            found = harvest(piece, assistant, redactor, "all", key=None if assistant.wire.HABITS.sends_ids else b"key")
            for group in Sieve(reader, redactor, ASSISTANTS).unrecorded([found]):
                insert_new(reader, group)
                if fault := fold.advance(reader):
                    raise fault
        seconds = time.process_time() - started
        if reported:
            overview(History(reader), Filters(), UTC, prices)
            rows = History(reader).with_verdicts(list(reader.rows("SELECT * FROM protokoll")))
            steps(rows, Changes(History(reader), redactor, ASSISTANTS))
        reader.db.rollback()
    return seconds


def check_growth(data):
    """Some lines are repeated in their place, with a number for each `#`. Which ones follows from the input."""
    lines = data.splitlines(keepends=True)
    start, length = divmod(crc32(data) // 256 % (3 * len(lines)), 3)
    head, piece, tail = map(b"".join, (lines[:start], lines[start:][: length + 1], lines[start:][length + 1 :]))

    def seconds(copies):
        repeated = b"".join(piece.replace(b"#", b"%d" % number) for number in range(copies))
        return imported(head + repeated + tail, reported=False)

    small, large = seconds(FEW_COPIES), seconds(FEW_COPIES * GROWTH)
    assert large < max(small * GROWTH * 3, 0.5), f"{small:.3f} s, then {large:.3f} s for {piece}"


def test(data):
    imported(data, reported=True)
    if data and crc32(data) % 256 == 0:  # it takes that much longer than the rest
        check_growth(data)


def places(value):
    """Every container in a value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutate(data, max_size, seed):
    """Changing bytes mostly makes a line unreadable, so this mostly replaces, moves or drops a value or a line."""
    rng = random.Random(seed)
    with suppress(ValueError, IndexError, RecursionError):
        lines = [json.loads(line) for line in data.splitlines()]
        (container, key), (other, its_key) = (rng.choice(list(places(lines))) for _ in range(2))
        if (choice := rng.random()) < 0.4:
            container[key] = rng.choice(ODD_VALUES)
        elif choice < 0.55:
            container[key] = json.loads(json.dumps(other[its_key]))
        elif choice < 0.7:
            del container[key]
        elif choice < 0.9:
            lines.insert(rng.randrange(len(lines)), lines.pop() if choice < 0.8 else rng.choice(lines))
        if choice < 0.9:
            return "".join(f"{json.dumps(line)}\n" for line in lines).encode()[:max_size]
    return atheris.Mutate(data, max_size)


def seeds():
    def new():
        return Transcript(folder)

    used = usage(1, 2, 3, 4, 5, speed="fast", iterations=[usage(6, type="advisor_message", model="m#")])
    patch = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-a", "+b"]}
    edit = {"filePath": "/a", "structuredPatch": [patch]}
    turn = new().prompt("Hello", "p#", uuid="u#").respond(used, id="m#").total(7)
    nested = {"message": turn.lines[1], "agentId": "a#"}
    yield turn.lines
    yield turn.lines + turn.fork("s#", names_origin=True).total(9).lines
    yield new().call("Edit", {"file_path": "/a", "id": 1}, id="t#", used=used, toolUseResult=edit).lines
    yield new().call("Bash", {"command": "ls"}, [{"type": "text", "text": "no"}], id="t#", error=True).lines
    yield new().prompt("a", uuid="u#").respond(used, id="m", stop=None, forkedFrom={"sessionId": "s#"}).lines
    yield new().add("progress", data=nested).total(9, "m#").lines
    yield from (session() for session in SESSIONS.values())


if __name__ == "__main__":
    schema.create(journal)
    schema.bring_up_to_date(journal)
    (corpus := folder / "corpus").mkdir()
    for number, lines in enumerate(seeds()):
        (corpus / str(number)).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    patience = "-report_slow_units=60"  # `check_growth` imports thousands of lines, and judges their time itself
    options = ["-max_len=6000", "-len_control=0", patience, f"-artifact_prefix={folder}/", *sys.argv[1:]]
    atheris.Setup([sys.argv[0], *options, str(corpus)], test, custom_mutator=mutate)
    atheris.Fuzz()
