import os
import pty
import re
import subprocess

import pytest


def new(machine, name, commands, why="because"):
    machine.audit("handover", "new", name, "--why", why, "--rollback", "undo it", stdin=commands)
    return machine.user_home / f"scripts/manual/{name}.sh"


def start(machine, *argv):
    return subprocess.run(argv, env=machine.env, cwd=machine.project, capture_output=True, text=True)


def states(machine):
    return {row["name"]: row["state"] for row in machine.json("handover", "list")}


def run_on_a_terminal(machine, name, answer, meanwhile=lambda: None):
    ours, theirs = pty.openpty()
    with machine.start("handover", "run", name, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        meanwhile()
        os.write(ours, answer)
    os.close(ours)
    os.close(theirs)
    return process.returncode, shown.decode()


def test_only_a_start_without_options_runs_anything(machine):
    script = new(machine, "mark", "touch ran\n", why="first\ntouch leaked; $(touch leaked)")
    for option in ("--preview", "--zeigen"):
        preview = start(machine, script, option)
        first, *middle, last = preview.stdout.splitlines()
        assert (preview.returncode, "touch ran" in middle, first) == (3, True, last)
        assert "PREVIEW: nothing was run" in first
    assert start(machine, script, "--prevew").returncode == 2
    assert (os.listdir(machine.project), states(machine)) == ([], {"mark": "open"})
    assert start(machine, script).returncode == 0
    assert (os.listdir(machine.project), states(machine)) == (["ran"], {"mark": "done"})


def test_a_script_stops_at_the_first_failure(machine):
    done = start(machine, new(machine, "bad", "trap 'echo bye' EXIT\n(exit 7)\ntouch ran"))
    stop, end = done.stderr.splitlines()
    assert (done.returncode, end) == (7, "bad failed with exit code 7.")
    line = int(re.fullmatch(r"Stopped in line (\d+), after: \( exit 7 \)", stop)[1])
    assert (machine.user_home / "scripts/manual/bad.sh").read_text().splitlines()[line - 1] == "(exit 7)"
    assert (os.listdir(machine.project), states(machine)) == ([], {"bad": "failed"})


def test_run_asks_and_runs_the_bytes_that_it_showed(machine):
    script = new(machine, "mark", "touch shown")
    assert "in a terminal" in machine.failure("handover", "run", "mark", stdin="y\n")
    assert run_on_a_terminal(machine, "mark", b"\n")[0] == 1
    assert os.listdir(machine.project) == []
    code, shown = run_on_a_terminal(machine, "mark", b"y\n", lambda: script.write_text("touch swapped"))
    assert (code, "touch shown" in shown, os.listdir(machine.project)) == (0, True, ["shown"])
    (row,) = machine.json("handover", "list")  # what the file holds now has not run
    assert (row["state"], row["exit_code"], bool(row["ran_by"])) == ("open", 0, True)
    assert [event["type"] for event in machine.events()].count("HandoverRan") == 1


def test_the_assistant_may_preview_but_not_run(machine):
    script = new(machine, "wipe", "wipefs -a /dev/sdq")
    own = script.with_name("own.sh")
    own.write_text("echo mine\n")
    commands = (f"{script} --preview", f"{script}", f"{script} --preview; {script}", f"sh {own}", f"sh {own} --preview")
    assert [machine.bash(command).decision for command in commands] == ["pass", "deny", "deny", "deny", "deny"]
    script.write_text(script.read_text().replace("commands() (", "("))
    assert machine.bash(f"{script} --preview").decision != "pass"
    assert states(machine) == {"own": "untracked", "wipe": "open"}


@pytest.mark.parametrize(
    ("name", "commands", "problem"),
    [
        ("../up", "ls", "cannot name a script"),
        ("a", " \n", "no commands"),
        ("a", "echo ')", "syntax error"),
        ("a", "true\n)\necho outside\n(\ntrue", "syntax error"),
        ("a", "cat <<END\nx", "heredoc is not closed"),
    ],
)
def test_bad_input_writes_no_script(new_machine, name, commands, problem):
    machine = new_machine()
    assert problem in machine.failure("handover", "new", name, "--why", "w", "--rollback", "r", stdin=commands)
    assert not (machine.user_home / "scripts").exists()


def test_the_wording_is_the_users_and_a_script_is_never_replaced(machine):
    machine.configure('[handover]\nmessage = "Skript nach {dir}!"\ntemplate = "Warum: {why}\\nZurück: {rollback}"')
    assert machine.bash("qm destroy 1").to_assistant.endswith("Skript nach ~/scripts/manual!")
    assert "# Warum: because\n# Zurück: undo it\n" in new(machine, "a", "ls").read_text()
    assert "exists already" in machine.failure("handover", "new", "a", "--why", "w", "--rollback", "r", stdin="ls")


def test_a_script_runs_under_sh_and_is_open_again_once_edited(machine):
    script = new(machine, "mark", "echo one | cat > ran")
    assert (start(machine, "sh", script).returncode, states(machine)) == (0, {"mark": "done"})
    assert "has been run before" in run_on_a_terminal(machine, "mark", b"y\n")[1]
    assert states(machine) == {"mark": "done"}
    script.write_text(script.read_text().replace("echo one", "echo two"))
    assert states(machine) == {"mark": "open"}


def test_our_own_lines_are_shown_only_once_they_are_changed(machine):
    script = new(machine, "mark", "touch shown")
    assert "handover ended" not in run_on_a_terminal(machine, "mark", b"\n")[1]
    script.write_text(script.read_text().replace("ended() {", "touch hidden\nended() {"))
    assert "touch hidden" in run_on_a_terminal(machine, "mark", b"\n")[1]


def test_a_second_start_on_a_terminal_asks(machine):
    script = new(machine, "mark", "echo once >> ran")
    start(machine, script)
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    again = subprocess.run(script, env=machine.env, cwd=machine.project, stdin=theirs, capture_output=True, text=True)
    os.close(ours)
    os.close(theirs)
    assert (again.returncode, "has been run before" in again.stderr) == (1, True)
    assert ((machine.project / "ran").read_text(), states(machine)) == ("once\n", {"mark": "done"})


def test_a_run_is_found_by_the_hosts_that_it_names(machine):
    machine.write("bin/ssh", "#!/bin/sh\n").chmod(0o700)
    machine.env["PATH"] = f"{machine.project}/bin:{machine.env['PATH']}"
    script = new(machine, "both", "for h in web1.example.org db1; do ssh root@$h echo hello; done")
    start(machine, script)
    machine.bash("ssh db1 uptime")
    run, call = machine.audit("log", "--target", "db1").stdout.splitlines()[1:]
    assert ("on web1.example.org, db1" in run, "uptime" in call) == (True, True)
    assert str(script) in machine.audit("show", run.split()[0]).stdout
    assert "handover-" in machine.audit("log", "--target", "root@web1").stdout
    assert "handover-" not in machine.audit("log", "--target", "db2").stdout
    data = machine.audit("log", "--target", "web1", "--format", "json")
    assert (data.stdout, "audit query operations" in data.stderr) == ("[]\n", True)
    assert [row["exit_code"] for row in machine.json("query", "operations")] == [0]
