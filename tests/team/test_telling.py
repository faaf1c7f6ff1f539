"""Changes leave a trace, and blocks are told."""

import json
import os
import signal
from datetime import UTC, datetime

import pytest

from tests.support.receiver import receiving
from tests.support.servers import echo, echoed, only
from tests.support.waiting import eventually


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def states(machine):
    return [(row["state"], row["off"]) for row in machine.json("server", "status", code=None)]


@only("sqlite")
def test_status_shows_what_is_off_and_fails_without_hooks(machine, database):
    machine.configure('[rules]\ndisable = ["destructive"]')
    echo(machine, "unguarded")
    machine.configure("")
    echo(machine, "guarded")
    types = [event["type"] for event in machine.events()]
    assert types == ["JournalCreated", "HooksChanged", *["RulesChanged", "PreToolUse", "PostToolUse"] * 2]
    machine.audit("rules", "disable", "data-loss")
    settings = json.loads(machine.settings.read_text())
    del settings["hooks"]["PreToolUse"]
    machine.settings.write_text(json.dumps(settings))
    machine.audit("sync")
    assert states(machine) == [("no hooks", ["data-loss"])]
    assert "hooks of" in machine.failure("server", "status")
    machine.install().audit("sync")
    assert states(machine) == [("ok", ["data-loss"])]


@only("sqlite")
def test_status_fails_for_calls_that_hooks_missed(machine, database):
    machine.transcripts.mkdir(parents=True)
    use = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "echo unseen"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "unseen"}
    common = {"sessionId": "s9", "cwd": "/", "timestamp": datetime.now(UTC).isoformat()}
    lines = [
        common | {"type": "assistant", "uuid": "a", "message": {"id": "m", "model": "x", "content": [use]}},
        common | {"type": "user", "uuid": "b", "message": {"content": [result]}},
    ]
    (machine.transcripts / "s9.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    machine.audit("sync")
    assert "have run without hooks" in machine.failure("server", "status")
    assert "echo unseen" in machine.audit("server", "missed").stdout
    assert states(machine) == [("missed calls", [])]
    assert "Accepted 1 call." in machine.audit("server", "missed", "--accept").stderr
    assert states(machine) == [("ok", [])]

    again = "".join(json.dumps(line) + "\n" for line in lines).replace("s9", "s10").replace("toolu_1", "toolu_2")
    (machine.transcripts / "s10.jsonl").write_text(again)
    machine.audit("sync")
    assert [row["session_id"] for row in machine.json("server", "missed")] == ["s10"]


@only("sqlite")
def test_a_retired_journal_is_never_stale_until_it_goes_on(machine, database):
    machine.audit("sync")
    (row,) = machine.json("server", "status", "--stale", "0s", code=1)
    assert "does not name one" in machine.failure("server", "retire", "nobody")
    machine.audit("server", "retire", row["journal"][:8])
    assert [row["state"] for row in machine.json("server", "status", "--stale", "0s")] == ["retired"]
    machine.configure('[rules]\nmode = "observe"')
    machine.audit("sync")
    assert states(machine) == [("observing", ["all (observe mode)"])]


@only("sqlite")
def test_live_shipping_needs_no_sync(machine, database):
    machine.audit("server", "upgrade")
    machine.configure(f'[server]\nurl = "{database.url}"\nlive = true')
    echo(machine, "live")
    assert eventually(lambda: echoed(database) == ["live"])


@only("sqlite")
def test_a_burst_is_one_message_that_waits_for_its_receiver(machine, database, receiver):
    machine.home.env_file.write_text(f"ALERTS={receiver.url}\n")
    machine.configure('[[notify]]\nurl = "$ALERTS"\non = ["rules"]')
    receiver.is_up = False
    for number in (101, 102):
        machine.bash(f"sshpass -p K7wq2Lx9v ssh pve1 qm destroy {number}")
    machine.bash("docker volume prune -f")
    machine.audit("rules", "disable", "data-loss")
    said = machine.failure("sync")
    assert "wait in the journal" in said
    assert "s3cret" not in said
    receiver.is_up = True
    for _ in range(2):
        machine.audit("sync")
    (message,) = receiver.messages
    lines = [line.split(": ", 1)[1] for line in message.splitlines() if "hooks were installed" not in line]
    assert lines == [
        *(f"guest-destroy denied Bash: sshpass -p [REDACTED] ssh pve1 qm destroy {number}" for number in (101, 102)),
        "the rules changed; switched off: data-loss",
    ]
    assert "took a trial" in machine.audit("doctor", "--notify", "--format", "json").stdout
    assert len(receiver.messages) == 2


@only("sqlite")
@pytest.mark.parametrize(("ending", "repeats"), [(signal.SIGTERM, []), (signal.SIGKILL, [True])])
def test_a_message_is_repeated_only_after_a_kill_and_says_so(machine, database, receiver, ending, repeats):
    machine.bash("qm destroy 105")
    machine.close()
    machine.configure(f'[[notify]]\nurl = "{receiver.url}"')
    os.utime(machine.home.config_file, (0, 0))
    receiver.on_message = lambda: job.send_signal(ending)
    with machine.start("sync") as job:
        assert job.wait() == -ending
    machine.audit("sync")
    assert ["may repeat" in message for message in receiver.messages] == [False, *repeats]


@only("sqlite")
@pytest.mark.parametrize("source", [(), ("--server",)])
def test_a_feed_goes_on_where_it_stopped(machine, database, source):
    cursor = ("--cursor", machine.root / "cursor")
    machine.prompt("one")
    machine.audit("sync")
    first = machine.audit("export", *source, *cursor).stdout.splitlines()
    with machine.start("export", *source, *cursor, "--follow") as following:
        machine.prompt("two")
        machine.audit("sync")
        line = json.loads(following.stdout.readline())
        following.kill()
    assert (line["seq"], line["payload"]["prompt"]) == (len(first) + 1, "two")
    assert machine.audit("export", *source, "--since", "2100-01-01").stdout == ""


@only("sqlite")
def test_retention_prunes_what_is_shipped(machine, database):
    echo(machine, "old")
    machine.close()
    machine.configure("[retention]\ndays = 0.0000001")
    machine.audit("sync")
    assert [row["request"] for row in machine.rows()] == [None]
    assert echoed(database) == ["old"]


def test_doctor_finds_what_silences_the_hooks(machine):
    client = machine.write(
        "bin/claude", "#!/bin/sh\nprintf '2.1.210\\n\\nInvalid settings\\n- s.json: model: bad\\n\\n- x'\n"
    )
    client.chmod(0o755)
    settings = json.loads(machine.settings.read_text()) | {"env": {"CLAUDE_CODE_SIMPLE": "1"}}
    machine.settings.write_text(json.dumps(settings))
    env = {"PATH": f"{client.parent}:/usr/bin:/bin", "CLAUDE_CODE_SAFE_MODE": "true"}
    problems = [each["detail"] for each in machine.json("doctor", env=env, code=1) if each["level"] == "problem"]
    expected = ("CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_SIMPLE", "model: bad", "2.1.211")
    assert all(word in problem for word, problem in zip(expected, problems, strict=True))


def test_whoever_looks_for_others_rows_is_pointed_to_the_server(machine, new_machine):
    assert "--server has those" in machine.audit("log", "--user", "ada").stderr
    server = {"AUDIT_SERVER_URL": f"sqlite:///{machine.root}/server.db"}
    assert "add --server" in new_machine().failure("report", "--by", "host", env=server)
