import gc
import json
from contextlib import closing

from audit.recording.attaching import attach
from storage.call_facts import tool_request
from storage.event import NewEvent
from storage.journal import Journal
from tests.guard.test_own_rules import RESTART


def test_check_explains_layer_by_layer_without_a_journal(new_machine):
    machine = new_machine()
    shown = machine.failure("check", "uptime; ssh pve1 'ls; sudo qm destroy 105'", "--cwd", "/nowhere")
    assert shown.startswith("uptime\nssh pve1 ›\n  ls\n  sudo ›\n    qm destroy 105   ◀ deny: guest-destroy\n\nDENY")
    assert "PASS" in machine.audit("check", "echo qm destroy 105").stdout
    assert not machine.data.exists()


def test_check_judges_payloads_and_records_nothing(machine):
    payload = {"tool_name": "Write", "tool_input": {"file_path": str(machine.home.config_file)}}
    before = machine.events()
    assert "change-guard" in machine.failure("check", "--payload", "-", stdin=json.dumps(payload))
    assert "no JSON object" in machine.failure("check", "--payload", "-", stdin="[")
    assert "judged as expected" in machine.audit("check", "--self-test").stdout
    assert machine.events() == before


def test_a_batch_fails_only_where_an_expectation_differs(new_machine):
    machine = new_machine()
    lines = '\ufeff{"command": "qm destroy \\ud83d"}\r\n\n{"command": "git push -f", "expect": "stop"}\n'
    rows = map(json.loads, machine.audit("check", "--batch", "-", stdin=lines).stdout.splitlines())
    assert [(row["decision"], row["rule"]) for row in rows] == [("deny", "guest-destroy"), ("ask", "force-push")]
    assert "line 1: expected deny" in machine.failure(
        "check", "--batch", "-", stdin='{"command": "ls", "expect": "deny"}'
    )
    assert "line 1 has no command" in machine.failure("check", "--batch", "-", stdin="{}")


def test_a_long_batch_keeps_its_order_across_its_processes(new_machine):
    commands = ["ls" if number % 300 else "qm destroy 105" for number in range(1, 1002)]
    lines = "".join(json.dumps({"command": command, "expect": "pass"}) + "\n" for command in commands)
    result = new_machine().audit("check", "--batch", "-", stdin=lines, code=1)
    decisions = [json.loads(line)["decision"] for line in result.stdout.splitlines()]
    assert decisions == ["pass" if command == "ls" else "deny" for command in commands]
    assert result.stderr.splitlines() == [
        f"audit: line {line}: expected pass, but the verdict is deny" for line in (300, 600, 900)
    ]


def test_replay_lists_what_would_change(machine):
    for command in ("ssh prod-1 systemctl restart nginx", "ls", "qm destroy 105", "git push -f"):
        machine.bash(command)
    assert machine.json("replay") == []
    trial = machine.write("try.toml", f'[rules]\ndisable = ["force-push"]\nenable = ["loops"]\n{RESTART}')
    changes = [(row["id"], row["was"], row["now"], row["rule"]) for row in machine.json("replay", "--config", trial)]
    assert changes == [(1, "pass", "ask", "restart"), (4, "ask", "pass", "force-push")]


def test_replay_keeps_the_order_across_its_processes(machine):
    def recorded(number):
        event = NewEvent("PreToolUse", {"session": "s1"})
        request = attach(event, tool_request("Bash", {"command": "ls" if number % 1000 else "qm destroy 105"}))
        event.facts["calls"] = [
            {"stage": "request", "status": "pending", "tool": "Bash", "id": str(number), "request": request}
        ]
        return event

    with closing(Journal(machine.journal)) as journal:
        journal.append_all(map(recorded, range(1, 4002)))
    assert [row["id"] for row in machine.json("replay")] == [1000, 2000, 3000, 4000]


def test_rules_are_listed_with_hits_and_switched_in_place(machine):
    machine.configure("# mine\n[rules]\ndisable = ['backup-window'] # for now\n")
    machine.bash("qm destroy 105")
    machine.audit("rules", "enable", "backup-window")
    machine.audit("rules", "disable", "force-push")
    rules = {row["name"]: (row["state"], row["hits"]) for row in machine.json("rules")}
    assert [rules[name] for name in ("destructive", "reboot", "force-push")] == [("on", 1), ("on", 0), ("off", 0)]
    assert all(comment in machine.home.config_file.read_text() for comment in ("# mine", "# for now"))
    assert "did you mean `destructive`" in machine.failure("rules", "disable", "destructiv")


def test_check_marks_every_command_that_a_rule_objects_to(new_machine):
    shown = new_machine().failure("check", "qm destroy 1; qm list; qm destroy 2")
    assert [line.endswith("◀ deny: guest-destroy") for line in shown.splitlines()[:3]] == [True, False, True]


def test_a_batch_is_read_as_people_write_it(new_machine):
    lines = '\ufeff\r\n{"command": "rm -r *", "cwd": "~/", "expect": "Deny"}\r{"command": "rm -r *", "cwd": ".."}'
    rows = new_machine().json("check", "--batch", "-", stdin=lines)
    assert [row["rule"] for row in rows] == ["remove-system"] * 2


def test_replay_says_what_it_leaves_out(machine):
    machine.bash("ls")
    machine.bash("echo " + "x " * 200_000)
    said = machine.audit("replay", "--config", machine.write("try.toml", '[rules]\nenable = ["loops"]')).stderr
    assert all(part in said for part in ("loops was skipped", "left out 1 command", "id 2", "0 of 1 recorded"))


def test_judging_leaves_nothing_to_the_garbage_collector(guard):
    line = "for f in $(echo a b); do echo $f > $f.txt; done; ssh pve1 'sudo qm destroy 105'"
    guard(line)
    gc.collect()
    gc.disable()
    try:
        assert guard(line) == "deny"
        assert gc.collect() == 0
    finally:
        gc.enable()
