"""Erasing contents from the journal. Each erasure is an event, stored in the transaction that deletes them."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import msgspec
from msgspec.structs import replace

from storage import search_index
from storage.batches import batched
from storage.clock import now_us
from storage.erasure_facts import Erasure, Replacement, erasures_in
from storage.errors import Failure, journal_errors
from storage.event import ERASURE, Content, Event, NewEvent, origin
from storage.journal import PAUSE_SECONDS, Journal, insert_new
from storage.reader import Reader

_DIGESTS_AT_ONCE, _BYTES_AT_ONCE, _PAGES_AT_ONCE = 500, 4 << 20, 500
_FILE_CONTENTS = """SELECT before_digest FROM file_changes WHERE call_id = ?1
    UNION SELECT after_digest FROM file_changes WHERE call_id = ?1
    UNION SELECT content_hash FROM file_versions WHERE call_id = ?1"""


def digests_of_row(reader: Reader, id: int) -> list[str]:
    """Every content of a row of `protokoll`, its file versions included. One that was pruned may be on the server."""
    digests = [digest for (digest,) in reader.tuples(_FILE_CONTENTS, (id,))]
    tool_use_id = reader.value("SELECT tool_use_id FROM calls WHERE id = ?", (id,))
    for event in reader.events_of_call(id):
        digests += _own_digests(event, tool_use_id)
    for digest in digests:  # which grow meanwhile
        if digest and (replacement := reader.replacement(digest)):
            digests.append(replacement)
    return [digest for digest in dict.fromkeys(digests) if digest]


def _own_digests(event: Event, tool_use_id: str | None) -> list[str]:
    """A batch speaks of other calls too, and the end of a session only of itself."""
    facts = msgspec.json.decode(event.facts)
    calls = facts.get("calls", ())
    if len(calls) <= 1:
        return event.digests() if calls or "turn" in facts else []
    own = (call for call in calls if call.get("id") == tool_use_id)
    return [call[part]["digest"] for call in own for part in ("request", "response") if part in call]


def all_contents(reader: Reader) -> Iterator[Content]:
    return map(Content._make, reader.tuples("SELECT * FROM contents"))


def contents_after(reader: Reader, seq: int) -> Iterator[Content]:
    digests = dict.fromkeys(digest for event in reader.events(seq) for digest in event.digests())
    return filter(Content.is_intact, filter(None, map(reader.content, digests)))


def pruned_digests(reader: Reader) -> Iterator[str]:
    """Of the contents that the journal has let go, and a server may still have."""
    events = map(Event._make, reader.tuples("SELECT * FROM events WHERE type = ?", (ERASURE,)))
    return (digest for _, erasure in erasures_in(events) if erasure.why == "prune" for digest in erasure.erased)


def events_naming(reader: Reader, text: str) -> int:
    """How many have it in their facts, such as a path, from which nothing can be erased."""
    return int(reader.value("SELECT COUNT(*) FROM events WHERE INSTR(facts, ?)", (text,)))


def replace_texts(journal: Journal, replacements: Iterable[tuple[str, Content]]) -> None:
    """Each digest's text gives way to the content beside it."""
    time_us = now_us()
    search_index.purge(journal.path)
    for some in map(dict, batched(replacements, _DIGESTS_AT_ONCE)):
        replaced = [Replacement(was, content.digest) for was, content in some.items()]
        facts = msgspec.to_builtins(Erasure("secret", list(some), replaced=replaced, **origin()))
        with journal.transaction() as reader:
            reader.db.executemany("DELETE FROM contents WHERE digest = ?", zip(some))
            insert_new(reader, [NewEvent(ERASURE, facts, list(some.values()), time_us=time_us)])
        journal.catch_up()
    search_index.purge(journal.path)


def withhold(journal: Journal, digests: Iterable[str]) -> None:
    """These contents of files stay in the journal alone."""
    time_us = now_us()
    for some in batched(digests, _DIGESTS_AT_ONCE):
        facts = msgspec.to_builtins(Erasure("secret", [], withheld=some, **origin()))
        journal.append(NewEvent(ERASURE, facts, time_us=time_us))


def scrub(journal: Journal) -> None:
    """Take what was erased off the disk too."""
    with journal.locked():
        journal.reader().db.execute("VACUUM")  # SQLite leaves copies of a row behind where it moves one between pages
    if not journal.checkpoint():
        remedy = "end the programs that read the journal, and run this again"
        raise Failure(f"the text is erased from the tables, but is still in {journal.path}-wal; {remedy}")


class OldContents:
    """The contents that only events from before a time point at. Their list stays on disk, however long it is."""

    def __init__(self, reader: Reader, before_us: int) -> None:
        self._reader, self._seen = reader, reader.head()[0]
        with journal_errors(reader.path), reader.snapshot():
            reader.db.execute("CREATE TEMP TABLE named (digest TEXT, seq INTEGER, is_old INTEGER)")
            is_any_old = reader.first("SELECT 1 FROM events WHERE time_us < ? LIMIT 1", (before_us,))
            named = (
                (digest, event.seq, event.time_us < before_us)
                for event in reader.events(until=self._seen if is_any_old else 0)
                for digest in event.digests()
            )
            reader.db.executemany("INSERT INTO named VALUES (?, ?, ?)", named)
            reader.db.execute(
                """CREATE TEMP TABLE old AS SELECT digest, LENGTH(data) AS bytes, salt = X'' AS is_file
                FROM (SELECT digest, MIN(seq) AS seq FROM named GROUP BY 1 HAVING MIN(is_old))
                JOIN contents USING (digest) ORDER BY seq"""
            )

    def keep_only(self, held: Callable[[list[str]], set[str]]) -> int:
        """Returns how many contents are spared."""
        spared = 0
        for page in self._pages():
            allowed = held(list(page.values()))
            others = [(rowid,) for rowid, digest in page.items() if digest not in allowed]
            self._reader.db.executemany("DELETE FROM old WHERE rowid = ?", others)
            spared += len(others)
        return spared

    def totals(self) -> tuple[int, int, int]:
        """Texts, files and bytes."""
        count, files, size = self._reader.first("SELECT COUNT(*), TOTAL(is_file), TOTAL(bytes) FROM old")
        return count - int(files), int(files), int(size)

    def prune(self, journal: Journal, erasure: Erasure, track: Callable[[Iterator[str]], Iterable[str]]) -> None:
        digests = (digest for page in self._pages() for digest in page.values())
        erase(journal, erasure, track(digests), needed_after=self._seen)
        while journal.reader().value("PRAGMA freelist_count") and journal.reader().value("PRAGMA auto_vacuum"):
            with journal.locked():
                journal.reader().db.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            time.sleep(PAUSE_SECONDS)
        journal.checkpoint()

    def _pages(self) -> Iterator[dict[int, str]]:
        sql, last = f"SELECT rowid, digest FROM old WHERE rowid > ? ORDER BY rowid LIMIT {_DIGESTS_AT_ONCE}", 0
        while page := dict(self._reader.tuples(sql, (last,))):
            yield page
            last = max(page)


def erase(journal: Journal, erasure: Erasure, digests: Iterable[str], needed_after: int | None = None) -> None:
    """In slices that let hooks through. A content that an event after `needed_after` points at stays."""
    time_us, needed = now_us(), set[str]()
    search_index.purge(journal.path)
    for some in _slices(journal, iter(digests)):
        with journal.transaction() as reader:
            if needed_after is not None:
                needed.update(digest for event in reader.events(needed_after) for digest in event.digests())
            if erased := [digest for digest in some if digest not in needed]:
                reader.db.executemany("DELETE FROM contents WHERE digest = ?", zip(erased))
                facts = msgspec.to_builtins(replace(erasure, erased=erased))
                insert_new(reader, [NewEvent(ERASURE, facts, time_us=time_us)])
            needed_after = needed_after and reader.head()[0]
        journal.catch_up()
    search_index.purge(journal.path)


def _slices(journal: Journal, digests: Iterator[str]) -> Iterator[list[str]]:
    while True:
        some, size = [], 0
        for digest in islice(digests, _DIGESTS_AT_ONCE):
            some.append(digest)
            size += journal.reader().value("SELECT LENGTH(data) FROM contents WHERE digest = ?", (digest,)) or 0
            if size > _BYTES_AT_ONCE:
                break
        if not some:
            return
        yield some
