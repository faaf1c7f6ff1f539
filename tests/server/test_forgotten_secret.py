"""`audit forget --secret`, on every kind of server."""

import json
import re
import shlex

import pytest

from tests.support.servers import only

VALUE = "Kx7vQ2mPz9Lw"


def everything_seen(machine):
    shipped = machine.json("query", "--server", "SELECT request, response FROM protokoll")
    files = machine.json("query", "--server", "SELECT file_content FROM file_backup_history")
    shown = [machine.audit("show", id, *source).stdout for id in (1, 2) for source in ((), ("--server",))]
    return json.dumps([machine.events(), shipped, files, shown])


def test_one_value_goes_everywhere_and_the_rest_stays(machine, database):
    machine.prompt(f"note {VALUE} down")
    machine.bash(f"qm destroy 105 {VALUE}")
    machine.write_by_tool("notes.md", f"remember {VALUE}")
    machine.audit("sync")
    plan = machine.audit("forget", "--secret", "--yes", stdin=f"{VALUE}\r\n").stdout
    assert "rows 1, 2, 3" in plan
    assert "notes.md stays here" in plan
    assert ("Erased" in plan, "The server keeps it" in plan) == (False, True)
    machine.stop(f"I noted {VALUE}.")
    machine.audit("sync")
    assert VALUE not in everything_seen(machine)
    assert "qm destroy 105 [REDACTED]" in machine.json("show", 2, "--server")[0]["verdicts"][0]["reason"]
    rows = machine.rows()
    assert json.loads(rows[0]["request"])["prompt"] == "note [REDACTED] down"
    machine.audit("verify", "--server")
    machine.audit("rebuild")
    assert machine.rows() == rows
    machine.audit("restore", "notes.md", "--version", 1, "--to", "copy.md")
    assert (machine.project / "copy.md").read_text() == f"remember {VALUE}"
    machine.audit("forget", 1, 2, "--yes")
    assert "note [REDACTED] down" not in json.dumps(machine.events())


@only("sqlite")
def test_what_was_pruned_here_is_cleaned_on_the_server(machine, database):
    machine.prompt(f"note {VALUE} down")
    machine.prompt("two")
    machine.audit("sync")
    machine.audit("prune", "--before", "now", "--yes")
    machine.audit("forget", "--secret", "--yes", stdin=VALUE)
    machine.audit("sync")
    assert VALUE not in everything_seen(machine)
    machine.audit("verify", "--server")


def test_a_secret_that_would_blank_everything_is_refused(machine):
    assert "4 to 4,096 characters" in machine.failure("forget", "--secret", "--yes", stdin="a\n")


def test_a_forgotten_call_does_not_come_back_with_its_answer(machine):
    given = {"command": f"echo {VALUE}"}
    machine.before("Bash", given, "open")
    machine.audit("forget", 1, "--yes")
    machine.hook("PermissionRequest", tool_name="Bash", tool_input=given)
    machine.after("Bash", given, "open", {"stdout": VALUE})
    assert VALUE.encode() not in machine.stored_bytes()
    assert machine.statuses() == ["completed"]


@pytest.mark.parametrize("again", [False, True])
def test_a_forgotten_prompt_does_not_come_back_with_its_reply(machine, again):
    machine.prompt(f"note {VALUE} down")
    if again:
        machine.stop()
    machine.audit("forget", 1, "--yes")
    machine.stop(f"I noted {VALUE}.", again=again)
    machine.prompt("go on")
    machine.stop("Gladly.")
    assert VALUE.encode() not in machine.stored_bytes()
    assert machine.statuses() == ["completed", "completed"]
    assert "Gladly." in machine.rows()[1]["response"]


@pytest.mark.parametrize("value", ['Grü$e"wq/7.Kx9', "Grü\twq.Kx9"])
def test_an_escaped_value_goes_too(machine, value):
    in_quotes = value.replace("$", "\\$").replace('"', '\\"')
    for spelling in (json.dumps(value), json.dumps(value, ensure_ascii=False), in_quotes, shlex.quote(value)):
        machine.prompt(f"try {spelling} now")
    machine.audit("forget", "--secret", "--yes", stdin=value)
    machine.prompt(f"try {json.dumps(value)} again")
    assert ["[REDACTED]" in row["request"] for row in machine.rows()] == [True] * 5


def test_what_is_recorded_while_the_user_reads_the_plan_goes_too(machine):
    with machine.start("forget", "--secret") as process:
        print(VALUE, file=process.stdin, flush=True)
        assert "0 recorded texts" in process.stdout.readline()
        machine.prompt(f"note {VALUE} down")
        assert "Erased from 1 recorded text." in process.communicate("y\n")[0]
    assert VALUE.encode() not in machine.stored_bytes()
    machine.audit("verify")


def test_a_value_that_stands_nowhere_is_learnt_but_not_called_erased(machine):
    assert "Nothing was erased" in machine.audit("forget", "--secret", "--yes", stdin=VALUE).stdout
    machine.prompt(f"note {VALUE} down")
    assert VALUE.encode() not in machine.stored_bytes()


def test_input_that_is_not_one_value_is_refused(machine):
    assert "several lines" in machine.failure("forget", "--secret", "--yes", stdin=f"{VALUE}\nanother one\n")
    assert "not UTF-8" in machine.failure("forget", "--secret", "--yes", stdin="Grüße-2027", encoding="latin-1")


def forget(machine, *options):
    return machine.audit("forget", "--secret", "--yes", *options, stdin=VALUE).stdout


def test_it_is_called_erased_only_once_the_named_commands_have_been_run(machine):
    machine.write_by_tool("users", f"app {VALUE}")
    machine.audit("handover", "new", "set-pw", "--why", "w", "--rollback", "r", stdin=f"echo {VALUE}")
    script, damaged = machine.user_home / "scripts/manual/set-pw.sh", machine.data / "spool/1.unreadable"
    damaged.parent.mkdir(exist_ok=True)
    damaged.write_text(VALUE)
    for said in (forget(machine), forget(machine)):
        assert not re.search("Erased|server|transcript|mistyped", said)
        remedies = [line.rpartition(":  ")[2] for line in said.splitlines()[-3:]]
        assert remedies == ["audit forget --secret --versions", f"rm {script}", f"rm {damaged}"]
    script.unlink()
    damaged.unlink()
    assert "Erased from 1 saved file." in forget(machine, "--versions")
    assert VALUE.encode() not in machine.stored_bytes()
    machine.audit("verify")


@only("sqlite")
def test_erased_versions_verify_on_the_server(machine, database):
    machine.prompt("one")
    machine.write_by_tool("users", f"app {VALUE}")
    machine.audit("sync")
    forget(machine, "--versions")
    machine.audit("sync")
    assert VALUE not in everything_seen(machine)
    machine.audit("verify", "--server")


def test_a_value_in_a_path_is_not_called_erased(machine):
    machine.write_by_tool(f"{VALUE}.txt", "plain")
    said = forget(machine)
    assert ("Erased" in said, "in the journal's chain" in said) == (False, True)


def test_a_transcript_is_named_if_it_has_the_value(machine):
    transcript = machine.transcripts / "s1.jsonl"
    transcript.parent.mkdir(parents=True)
    line = {"type": "user", "sessionId": "s1", "uuid": "u1", "timestamp": "2027-01-01T10:00:00Z", "cwd": "/srv"}
    transcript.write_text(json.dumps(line | {"message": {"role": "user", "content": f"note {VALUE}"}}) + "\n")
    machine.audit("import")
    assert f"transcript has it too: {transcript}" in forget(machine)


@pytest.mark.parametrize("options", [["--secret"], []])
def test_a_secret_on_the_command_line_is_not_repeated(machine, options):
    said = machine.audit("forget", *options, VALUE, code=2).stderr
    assert (VALUE in said, "--secret" in said) == (False, True)
