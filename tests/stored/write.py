"""`python -m tests.stored.write` keeps what this version stores in a folder of that name. It needs mariadb-dump."""

import gzip
import json
import random
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from audit.app.oversight import note_delivery
from audit.app.policy_record import policy_changes
from audit.redact.redactor import Redactor
from storage.journal import Journal
from tests.support.machine import Machine
from tests.support.other_hooks import OTHERS, SHELLS, Hooks
from tests.support.servers import Database, rolled_back, running
from tests.support.sshd import Host
from tests.support.transcripts import Transcript, usage

TABLES = {"protokoll": "id", "file_backup_history": "id", "token_usage": "timestamp, output_tokens"}
CONFIG = """\
[rules]
enable = ["loops", "direct-db"]

[[rule]]
id = "no-prod-restart"
program = "systemctl"
args = ["restart"]
host = "prod-*"
action = "deny"
message = "Restart production through the deploy job."

[[require]]
id = "tests-before-push"
before = { program = "git", subcommand = "push" }
needs = { program = "pytest" }

[[backup_window]]
start = "02:00"
end = "04:00"

[backup]
exclude = ["*.log"]

[redact]
keys = ["pin"]

[budget]
session_usd = 50

[remote]
hosts = ["web*"]
"""
BINARY = bytes(range(256))


def tables(machine, *source):
    """Without `file_content`, which its hash stands for."""
    sql = {table: f"SELECT * FROM {table} ORDER BY {order}" for table, order in TABLES.items()}
    found = {table: machine.json("query", query, *source) for table, query in sql.items()}
    for row in found["file_backup_history"]:
        del row["file_content"]
    return found


def history(machine):
    old = Transcript(machine.claude, "imported").prompt("Is the disk full?")
    old.call("Bash", {"command": "df -h"}, "42%", used=usage(3, 40, write=900, read=8000))
    old.subagent("a1").prompt("Look.").respond(usage(1, 20, write_1h=300)).save()
    old.respond(usage(2, 10, read=9000)).total(output=100).save()
    machine.audit("import")


def calls(machine):
    machine.hook("SessionStart", source="startup")
    machine.prompt("Größe der Platte prüfen 💾", prompt_id="p1")
    machine.call("Bash", {"command": "mysqldump -pHunter2Hunter2 shop"}, {"stdout": "x" * 10_001})
    machine.call("Read", {"file_path": "/srv/absent"}, error="File does not exist.")
    machine.bash("ssh prod-1 systemctl restart nginx")
    for event, id in (("PermissionDenied", "denied"), ("PostToolBatch", "invalid")):
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": id}
        machine.hook("PreToolUse", **call)
        machine.hook("PermissionRequest", **call)
        machine.hook(event, **({"tool_calls": [call]} if event == "PostToolBatch" else call | {"reason": "no"}))
    machine.hook("SubagentStart", agent_id="a2")
    machine.call("mcp__mcp-tasks__tasks_result", {"id": 425}, agent_id="a2")
    machine.hook("SubagentStop", agent_id="a2")
    for event in ("PreCompact", "PostCompact", "ConfigChange"):
        machine.hook(event)
    machine.send("Stop", b'{"hook_event_name": "FromALaterClient"}')
    machine.send("PreToolUse", b"no JSON")
    machine.stop("Die Platte ist zu 42 % voll.", prompt_id="p1")


def files(machine):
    machine.write("a.bin", BINARY)
    machine.write("large.bin", random.Random(1).randbytes(66_000))
    machine.prompt("Change the files.")
    for name in ("a.bin", "large.bin", ".env", "skipped.log"):
        machine.write_by_tool(name, f"new {name}\n")
    machine.hook("StopFailure", error="rate_limit")
    machine.audit("undo", "--yes", code=1)  # for the excluded file


def other_assistants(machine):
    transcript = machine.root / "events.jsonl"
    transcript.write_text('{"type":"assistant.message","data":{"content":"Built."}}\n')
    for name in OTHERS:
        hooks, session = Hooks(machine, name).install(), {"session_id": name, "transcript_path": str(transcript)}
        hooks.send("UserPromptSubmit", prompt="Build it.", **session)
        hooks.shell("make", id="built", **session)
        hooks.after(SHELLS[name], {"command": "make"}, "built", **session)
        hooks.shell("make install", **session)
        hooks.send("Stop", **session)


def observed(machine):
    """What only a mirror sees, here and behind ssh, and a secret that is erased from a text."""
    session = {"session": "observed"}
    machine.prompt("The gate opens with Zq81xk4Lm0. Generate the files.", **session)
    machine.call("Bash", {"command": "./generate"}, effect=lambda: machine.write("made.txt", "raw\n"), **session)
    machine.write("made.txt", "formatted\n")
    machine.hook("PostToolBatch", tool_calls=[], **session)
    with closing(Host(machine.root / "web1")) as host:
        machine.env["PATH"] = f"{host.clients}:{machine.env['PATH']}"
        host.write("app.conf", "keep=30\n")
        command = {"command": "ssh web1 sed -i s/30/7/ app.conf"}
        machine.call("Bash", command, effect=lambda: host.write("app.conf", "keep=7\n"), **session)
    machine.stop(**session)
    machine.audit("forget", "--secret", "--yes", stdin="Zq81xk4Lm0\n")


def missed(machine):
    unhooked = Transcript(machine.claude, "unhooked", machine.project, datetime.now(UTC))
    unhooked.prompt("Without hooks.").call("Bash", {"command": "uptime"}, "up", used=usage(1, 5))
    unhooked.save()
    machine.audit("sync")


def as_roots_job(machine):
    with closing(Journal(machine.journal)) as journal:
        journal.append(*policy_changes(machine.home, journal.reader(), Redactor()))
    for is_stuck in (True, False):
        note_delivery(machine.home, is_stuck=is_stuck)


def by_hand(machine):
    script = machine.audit("handover", "new", "greet", "--why", "a test", "--rollback", "none", stdin="echo hello\n")
    subprocess.run([script.stdout.strip()], env=machine.env, check=True, capture_output=True)
    machine.audit("doctor", code=None)
    machine.call("Bash", {"command": "echo the door code is 4711"})
    machine.audit("sync")
    machine.audit("forget", machine.rows()[-1]["id"], "--yes")
    machine.audit("prune", "--before", "2026-03-02 10:00:02", "--yes")
    machine.bash("sleep 600")
    machine.hook("SessionEnd", reason="other")
    with rolled_back(machine):
        machine.prompt("This is lost with the journal.", session="s2")
        machine.audit("sync")
    machine.audit("verify", "--server", "--accept")
    machine.prompt("This is still open.", session="s3")
    machine.audit("sync")


def write(folder, machine, database):
    machine.configure(CONFIG)
    machine.env["AUDIT_SERVER_URL"] = database.url
    for part in (history, calls, files, other_assistants, observed, missed, as_roots_job, by_hand):
        part(machine)
    machine.close()
    rows = {"journal": tables(machine), "server": tables(machine, "--server")}
    dump = ["mariadb-dump", "--no-defaults", "--hex-blob", "--skip-comments", "--socket", database.server.socket]
    stored = {
        "journal.db": machine.journal.read_bytes(),
        "server.sql": subprocess.check_output([*dump, "--user=root", database.name]),
        "rows.json": json.dumps(rows).encode(),
    }
    folder.mkdir()
    (folder / "config.toml").write_text(CONFIG)
    for name, data in stored.items():
        (folder / f"{name}.gz").write_bytes(gzip.compress(data))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as root,
        closing(Machine(root).install()) as machine,
        running("mariadb") as server,
    ):
        write(Path(__file__).with_name(version("hook-audit")), machine, Database(server))
