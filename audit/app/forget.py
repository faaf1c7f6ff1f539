"""Erasing whole rows."""

from collections.abc import Iterable
from typing import NamedTuple

from audit.app.opening import configuration
from audit.config.server_address import server_address
from audit.files.mirror.shelf import Shelf
from audit.system import machine
from audit.system.home import Home
from storage import erasure
from storage.erasure_facts import Erasure
from storage.event import origin
from storage.journal import Journal
from storage.reader import Reader, Row
from storage.reads import calls, files
from storage.reads.history import History

SERVER_KEEPS_IT = (
    "The server keeps it until the next `audit sync`; for an enrolled machine, until its administrator agrees."
)


class RowsPlan(NamedTuple):
    rows: list[Row]
    digests: dict[int, list[str]]  # by the row's id
    same_answers: list[int]  # other rows, whose response goes too
    versions: list[tuple[str, int]]


def has_server(home: Home) -> bool:
    return bool(server_address(home, configuration(home).server)) or machine.is_installed()


def plan_rows(reader: Reader, ids: Iterable[int]) -> RowsPlan:
    rows = [History(reader).required_row(id) for id in dict.fromkeys(ids)]
    digests = {row["id"]: erasure.digests_of_row(reader, row["id"]) for row in rows}
    sharing = {id for row in rows for id in calls.with_response_among(reader, row["session_id"], digests[row["id"]])}
    everything = [digest for each in digests.values() for digest in each]
    return RowsPlan(rows, digests, sorted(sharing - digests.keys()), files.versions_with(reader, everything))


def forget_rows(home: Home, journal: Journal, plan: RowsPlan) -> None:
    for id, digests in plan.digests.items():
        erasure.erase(
            journal, Erasure("forget", [], row=id, origin=calls.origin(journal.reader(), id), **origin()), digests
        )
    scrub(home, journal)


def scrub(home: Home, journal: Journal) -> None:
    """The mirrors may hold earlier states of files, and are built anew by the next call."""
    erasure.scrub(journal)
    Shelf(home).remove_unused(0)
