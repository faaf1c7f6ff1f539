"""A journal that was copied, or came back from a backup."""

import shutil
from datetime import UTC, datetime, timedelta

from tests.support.servers import echo, echoed, only, rolled_back
from tests.support.transcripts import Transcript, usage


def statuses(database):
    return [row["status"] for row in database.sql("SELECT status FROM protokoll ORDER BY id")]


def test_a_restored_backup_overwrites_nothing_and_is_found_until_it_is_accepted(machine, database):
    echo(machine, "a")
    with rolled_back(machine):
        echo(machine, "b")
        machine.audit("sync")
    assert "cut short or rewritten from event 5" in machine.failure("verify", "--server")
    echo(machine, "c")
    assert "restored from a backup" in machine.audit("sync").stderr
    assert machine.audit("sync").stderr == ""
    assert echoed(database) == ["a", "b", "c"]
    assert "branches off at event 5" in machine.audit("verify", "--server", "--all").stderr
    assert "--accept" in machine.failure("verify", "--server")
    machine.audit("verify", "--server", "--accept")
    machine.audit("verify", "--server")
    assert [row["state"] for row in machine.json("server", "status")] == ["replaced", "ok"]


@only("sqlite")
def test_a_copy_on_another_machine_lives_beside_the_original(machine, database, join):
    echo(machine, "a")
    machine.audit("sync")
    machine.close()
    copy = join()
    copy.data.mkdir()
    for file in machine.data.glob("journal.db*"):
        shutil.copy(file, copy.data)
    copy.install()
    for word, each in zip("bcde", (copy, machine, copy, machine), strict=True):
        each.call("Bash", {"command": f"echo {word}"}, session=word)
        each.audit("sync")
    assert echoed(database) == list("abcde")
    for each in (machine, copy):
        each.audit("verify", "--server")
    fresh = join()
    assert "--journal" in fresh.failure("server", "restore")
    (branch,) = [row["journal"] for row in fresh.json("server", "status") if "." in row["journal"]]
    assert "2 journals" in fresh.failure("server", "restore", "--journal", branch[:8])
    fresh.audit("server", "restore", "--journal", branch)
    assert fresh.rows() == machine.rows()


@only("sqlite", "mariadb")
def test_calls_that_were_open_at_the_backup_count_once(machine, database):
    for word in "abc":
        machine.bash(f"echo {word}", id=word)
    with rolled_back(machine):
        machine.after("Bash", {"command": "echo a"}, "a")
        machine.audit("sync")
    machine.after("Bash", {"command": "echo b"}, "b")
    machine.hook("SessionEnd")
    machine.audit("sync")
    assert (echoed(database), statuses(database)) == (list("abc"), ["completed", "completed", "abandoned"])
    machine.audit("verify", "--server", "--all")


@only("sqlite")
def test_what_is_imported_again_after_a_backup_counts_once(machine, database):
    transcript = Transcript(machine.claude, at=(datetime.now(UTC) + timedelta(seconds=5)).isoformat())
    with rolled_back(machine):
        transcript.call("Bash", {"command": "echo a"}, used=usage(output=70))
        transcript.save()
        machine.audit("sync")
    echo(machine, "b")
    machine.audit("sync")
    assert len(machine.rows()) == 2
    assert echoed(database) == ["a", "b"]
    assert database.sql("SELECT output_tokens FROM token_usage") == [{"output_tokens": 70}]
    machine.audit("verify", "--server", "--all")


@only("sqlite")
def test_a_journal_that_was_replaced_as_a_whole_is_found(machine, database):
    echo(machine, "a")
    machine.audit("sync")
    machine.close()
    shutil.rmtree(machine.data)
    machine.install().audit("sync")
    assert "replaced" in machine.failure("verify", "--server")
