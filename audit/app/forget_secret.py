"""Erasing one value wherever it stands."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from audit.app import remnants
from audit.app.forget import scrub
from audit.app.opening import configuration
from audit.app.remnants import Remnant
from audit.config.server_address import server_address
from audit.recording.redactors import redactor_for
from audit.redact.detector import MASK, encoded, masked
from audit.redact.known import LONGEST_VALUE, SHORTEST_VALUE, KnownValues
from audit.redact.stored import without_known
from audit.system.home import Home
from storage import erasure
from storage.disk import write_atomically
from storage.erasure_facts import Erasure
from storage.errors import Failure
from storage.event import Content, origin
from storage.journal import Journal
from storage.reader import Reader
from storage.reads import calls, files


class SecretPlan(NamedTuple):
    value: str
    seen: int  # the last event that was searched
    texts: dict[str, Content]  # by digest, what takes each one's place
    file_contents: list[str]
    rows: list[int]
    versions: list[tuple[str, int]]


class SecretOutcome(NamedTuple):
    texts: int  # that have lost it
    file_contents: int  # that were erased
    remnants: list[Remnant]  # in what we have written on this machine
    transcripts: list[Path]


def plan_secret(
    home: Home, reader: Reader, value: str, track: Callable[[Iterator[Content]], Iterable[Content]] = iter
) -> SecretPlan:
    if not SHORTEST_VALUE <= len(encoded(value)) <= LONGEST_VALUE:
        raise Failure(
            f"a secret has {SHORTEST_VALUE} to {LONGEST_VALUE:,} characters; for others use `audit forget ID`"
        )
    if value in MASK:
        raise Failure("that is what stands in a secret's place; give the secret itself")
    seen, _ = reader.head()
    texts, file_contents = _holding(value, track(_recorded(home, reader)))
    rows, versions = calls.with_text_among(reader, list(texts)), files.versions_with(reader, file_contents)
    return SecretPlan(value, seen, texts, file_contents, rows, versions)


def _finder_of(value: str) -> KnownValues:
    finder = KnownValues()
    finder.learn([encoded(value)])
    return finder


def _holding(value: str, contents: Iterable[Content]) -> tuple[dict[str, Content], list[str]]:
    """What takes the place of each text that holds it, and the digests of the files that do."""
    only_this = _finder_of(value)
    texts, file_contents = {}, []
    for content in contents:
        if not content.salt and only_this.spans(content.plain()):
            file_contents.append(content.digest)
        elif content.salt and (text := without_known(content.plain(), only_this)):
            texts[content.digest] = Content.of_text(text)
    return texts, file_contents


def _learn(home: Home, plan: SecretPlan) -> None:
    """From now on no hook records it."""
    known = redactor_for(home, configuration(home)).known
    known.learn([encoded(plan.value)])
    for log in (home.error_log, home.older_error_log):
        with suppress(FileNotFoundError):
            if spans := known.spans(data := log.read_bytes()):
                write_atomically(log, masked(data, spans).encode())


def forget_secret(home: Home, journal: Journal, plan: SecretPlan, *, with_versions: bool) -> SecretOutcome:
    """Also in what hooks recorded while the user read the plan."""
    _learn(home, plan)
    journal.catch_up()
    late_texts, late_files = _holding(plan.value, erasure.contents_after(journal.reader(), plan.seen))
    texts, file_contents = plan.texts | late_texts, dict.fromkeys(plan.file_contents + late_files)
    erasure.replace_texts(journal, texts.items())
    erasure.withhold(journal, file_contents)
    if with_versions:
        erasure.erase(journal, Erasure("secret", [], **origin()), file_contents)
    scrub(home, journal)
    reader, secret = journal.reader(), _finder_of(plan.value)
    left = [*_in_journal(reader, plan.value, file_contents), *remnants.in_our_files(home, reader, secret)]
    erased = len(file_contents) if with_versions else 0
    return SecretOutcome(len(texts), erased, left, remnants.transcripts_with(secret))


def _in_journal(reader: Reader, value: str, file_contents: Iterable[str]) -> Iterator[Remnant]:
    remedy = "audit forget --secret --versions"
    held = [digest for digest in file_contents if files.is_held(reader, digest)]
    for path, version in files.versions_with(reader, held):
        yield Remnant(f"version {version} of {path}", remedy)
    if files.any_without_version(reader, held):
        yield Remnant("a file that was saved before a call, and has no version", remedy)
    if erasure.events_naming(reader, value):
        yield Remnant("a path, host or id in the journal's chain", "no command; it goes only with the whole journal")


def _recorded(home: Home, reader: Reader) -> Iterator[Content]:
    """What was pruned here may still be on the server."""
    yield from filter(Content.is_intact, erasure.all_contents(reader))
    pruned = [digest for digest in erasure.pruned_digests(reader) if not reader.replacement(digest)]
    if pruned and (address := server_address(home, configuration(home).server)):
        from storage.server.connection import connected  # with SQLAlchemy
        from storage.server.retention import Holdings

        with connected(address) as server:
            yield from Holdings(server, reader).contents(pruned)
