"""Selecting and following rows, in the journal and on the server."""

import json
import random
from contextlib import closing

import pytest

from audit.app.listing import Listing
from storage.filters import Filters
from storage.reader import Reader
from storage.reads.history import History
from tests.support.outages import add_calls
from tests.support.servers import echo, only


def test_paging_finds_the_latest_rows_that_are_kept(machine):
    add_calls(machine, 300, random.Random(1), chars=20)
    with closing(Reader.open(machine.journal)) as reader:
        for limit, every in ((0, 1), (3, 1), (3, 70), (50, 7), (1000, 2)):
            rows = Listing(Filters(), limit).latest(
                History(reader), keep=lambda row, every=every: row["id"] % every == 0
            )
            assert [row["id"] for row in rows] == list(range(every, 301, every))[::-1][:limit][::-1]


@only("mariadb")
@pytest.mark.parametrize("options", [[], ["--server"]])
def test_follow_shows_a_call_when_it_starts_and_when_it_ends(machine, database, options):
    machine.call("Bash", {"command": "ssh pve1 uptime"})
    machine.audit("sync")
    with machine.start("log", "--follow", "--format", "jsonl", "--target", "pve1", *options) as job:

        def next_row():
            machine.audit("sync")
            row = json.loads(job.stdout.readline())
            return row["id"], row["status"]

        try:
            assert next_row() == (1, "completed")
            echo(machine, "pve1")
            machine.bash("scp a pve1:", id="slow")
            assert next_row() == (3, "pending")
            machine.after("Bash", {"command": "scp a pve1:"}, "slow")
            assert next_row() == (3, "completed")
        finally:
            job.kill()


@only("sqlite")
def test_show_has_the_verdict_from_either_source_and_the_diff_from_the_journal(machine, database):
    machine.configure('[[rule]]\nid = "no-birds"\nprogram = "zebrafinch"\naction = "deny"\nmessage = "Not here."\n')
    machine.bash("zebrafinch")
    machine.write("a.txt", "old\n")
    machine.write_by_tool("a.txt", "new\n")
    machine.audit("sync")
    for options in ([], ["--server"]):
        (verdict,) = machine.json("show", 1, *options)[0]["verdicts"]
        assert (verdict["rule"], "Not here." in verdict["reason"]) == ("no-birds", True)
    assert "edited, version 1 to 2\n    @@ -1 +1 @@\n    -old\n    +new\n" in machine.audit("show", 2).stdout
