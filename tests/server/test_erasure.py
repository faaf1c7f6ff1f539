"""`forget` and `prune`."""

import random

from tests.support.outages import add_calls
from tests.support.servers import all_text, echo, echoed, only

EVER = ("--before", "2100-01-01")


def test_forget_erases_text_and_versions_everywhere(machine, database, join):
    machine.write_by_tool("a.txt", "zebrafinch4711")
    echo(machine, "stays")
    machine.audit("sync")
    assert len(machine.json("search", "zebrafinch4711")) == 1
    assert "version 1 of" in machine.failure("forget", 1, stdin="n\n")
    assert b"zebrafinch4711" in machine.stored_bytes()
    machine.audit("forget", 1, stdin="y\n")
    assert b"zebrafinch4711" not in machine.stored_bytes()
    assert machine.json("query", "SELECT file_content FROM file_backup_history") == [{"file_content": None}]
    machine.audit("sync")
    assert "zebrafinch4711" not in all_text(database)
    assert database.sql("SELECT 1 FROM audit_contents WHERE codec = 'zstd' AND data IS NOT NULL") == []
    assert echoed(database) == ["erased", "stays"]
    machine.audit("verify", "--server")
    (erasure,) = join().json("verify", "--server", "--all")[0]["erasures"]
    assert (erasure["command"], erasure["row"], erasure["user"]) == ("forget", 1, machine.rows()[0]["user"])


def test_forget_takes_one_call_out_of_a_batch_and_a_prompt_with_its_answer(machine):
    machine.prompt("about goldfinch")
    calls = [{"tool_name": "Bash", "tool_use_id": word, "tool_input": {"command": word}} for word in ("wren", "robin")]
    machine.hook("PostToolBatch", tool_calls=[call | {"tool_use_id": f"t{at}"} for at, call in enumerate(calls)])
    machine.stop("the goldfinch it is")
    for id in (1, 2):
        machine.audit("forget", id, "--yes")
    assert [word in machine.stored_bytes() for word in (b"goldfinch", b"wren", b"robin")] == [False, False, True]
    assert machine.statuses() == ["completed", "rejected", "rejected"]
    machine.audit("verify")


@only("sqlite")
def test_forget_reaches_the_server_for_a_row_that_was_pruned(machine, database):
    echo(machine, "zebrafinch4711")
    for command in (["sync"], ["prune", *EVER, "--yes"], ["forget", 1, "--yes"], ["sync"], ["verify", "--server"]):
        machine.audit(*command)
    assert b"zebrafinch4711" not in database.path.read_bytes()


def test_prune_keeps_what_the_server_lacks_and_takes_nothing_from_it(machine, database):
    machine.write(".env", "COLOUR=zebrafinch\n")
    machine.before("Write", {"file_path": str(machine.project / ".env"), "content": "# echo a"})
    machine.bash("echo b", id="slow")
    machine.audit("sync")
    echo(machine, "c")
    report = machine.json("report", "--by", "tool")
    machine.audit("prune", *EVER, "--yes")
    assert [row["request"] is None for row in machine.rows()] == [True, True, False]
    assert machine.json("query", "SELECT file_content FROM file_backup_history") == [
        {"file_content": "COLOUR=zebrafinch\n"}
    ]
    machine.audit("rebuild")
    assert machine.json("report", "--by", "tool") == report
    machine.after("Bash", {"command": "echo b"}, "slow")
    machine.audit("sync")
    assert echoed(database) == ["a", "b", "c"]
    machine.audit("verify", "--server")
    database.sql("UPDATE protokoll SET request = NULL WHERE id = 1")
    assert "row 1 of protokoll" in machine.failure("verify", "--server")


@only("sqlite")
def test_prune_frees_the_space_and_a_later_server_takes_what_is_left(machine, database):
    url = machine.env.pop("AUDIT_SERVER_URL")
    add_calls(machine, 300, random.Random(1), chars=9000)
    assert "nothing to erase" in machine.audit("prune", "--before", "1d").stdout
    assert "no other copy" in machine.failure("prune", *EVER)
    size = len(machine.stored_bytes())
    machine.audit("prune", *EVER, "--yes")
    assert len(machine.stored_bytes()) < size / 2
    machine.env["AUDIT_SERVER_URL"] = url
    machine.audit("sync")
    machine.audit("verify", "--server")


def test_prune_spares_a_content_that_a_newer_version_shares(machine):
    machine.write_by_tool("old.txt", "shared")
    machine.write_by_tool("gone.txt", "alone")
    machine.write_by_tool("new.txt", "shared")
    machine.audit("prune", "--before", machine.rows()[2]["timestamp"], "--yes")
    contents = machine.json("query", "SELECT file_content FROM file_backup_history ORDER BY id")
    assert [row["file_content"] for row in contents] == ["shared", None, "shared"]
    machine.audit("verify")
