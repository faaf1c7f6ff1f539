"""What any program changes is taken back. Every command here runs, and touches only the scratch project."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest

from audit.app import mirrors
from audit.files import journaling, moments, permission_wait
from audit.files.foresight import goes_on
from audit.files.mirror import shelf
from audit.model.actions import Run
from audit.model.call import Call
from audit.shell.reader import read
from storage.clock import now_us
from storage.disk import file_lock
from storage.mirror.tree import TreeFile
from tests.support.desk import Desk
from tests.support.machine import Machine
from tests.support.tools import program
from tests.support.waiting import eventually

SMALL = "[backup]\nmax_mb = 0.001\n"


class Served(Desk):
    """Its hooks go to a real worker, with inotify."""

    send = Machine.send

    def payload(self, event, session=None, **fields):
        return super().payload(event, session or self.project.name, **fields)

    def close(self):
        super().close()
        Machine.close(self)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    with closing(Served(tmp_path_factory.mktemp("served"))) as desk:
        Machine.audit(desk, "install", "--no-import")
        yield desk


@pytest.fixture
def served(installed, request):
    installed.project = installed.user_home / re.sub(r"\W", "", request.node.name)
    installed.env["CLAUDE_PROJECT_DIR"] = str(installed.project)
    for name in ("a.txt", "b.txt", "src/deep/c.txt"):
        installed.write(name, f"alpha {name}\n")
    installed.worker()
    installed.prompt("change things")
    return installed


@pytest.mark.parametrize(
    "lines",
    [
        "mv src lib; echo x > lib/deep/c.txt; mkdir -p src/void",
        "rm -r src; mkdir -p src/deep; echo x > src/deep/c.txt",
        "ln a.txt twin; echo x >> twin",
        "touch -r a.txt .t; echo 'omega a.txt' > a.txt; touch -r .t a.txt; chmod 700 src",
        "mv src x; ln -s x src; rm b.txt; mkdir b.txt",
    ],
)
def test_the_watch_sees_all_and_goes_on_seeing(served, lines):
    before = served.tree()
    served.script(lines)
    served.script("find . -name c.txt -exec sh -c 'echo again >> $1' _ {} ';'")
    served.audit("undo", "--yes")
    assert served.tree() == before


def test_a_worker_that_is_killed_during_a_call_loses_nothing(served):
    before, pid = served.tree(), served.worker()
    served.call("Bash", {"command": "./tool"}, effect=lambda: (served.run("rm -r src"), os.killpg(pid, signal.SIGKILL)))
    served.script("echo x > a.txt")
    served.audit("undo", "--yes")
    assert served.tree() == before


def test_a_queue_that_overflows_loses_nothing(served):
    limit = Path("/proc/sys/fs/inotify/max_queued_events")
    if not limit.exists() or int(limit.read_text()) > 200_000:
        pytest.skip("there is no inotify queue that can be filled in a moment")
    before = served.tree()

    def flood():
        for number in range(int(limit.read_text()) + 10):
            os.utime(served.project / ("a.txt", "b.txt")[number % 2])
        served.write("src/deep/c.txt", "after the overflow")

    served.call("Bash", {"command": "./tool"}, effect=flood)
    served.audit("undo", "--yes")
    assert served.tree() == before


def test_two_sessions_at_once_keep_their_own_changes(served):
    served.prompt("another", session="other")
    served.before("Bash", {"command": "./tool"}, "long")
    served.write("a.txt", "by the tool")
    served.write_by_tool("b.txt", "by the other session", session="other")
    served.after("Bash", {"command": "./tool"}, "long")
    served.audit("undo", "--yes", "--call", "long")
    assert served.run("cat a.txt b.txt") == "alpha a.txt\nby the other session"


def test_what_two_sessions_may_both_have_done_is_a_conflict(project):
    project.before("Bash", {"command": "./tool"}, "long")
    project.script("echo x > a.txt", session="other")
    project.after("Bash", {"command": "./tool"}, "long")
    assert "at the same time" in project.failure("undo", "--yes", "--call", "long")


def test_only_what_changed_is_journaled_in_events_of_a_bounded_size(project, monkeypatch):
    monkeypatch.setattr(journaling, "PATHS_PER_EVENT", 2)
    before = project.tree()
    project.shell("sed -i s/nothing/x/ *.txt; rm -r src")
    assert project.changed() == {"src", "src/run.sh", "src/deep", "src/deep/c.txt", "src/empty"}
    assert len(project.sql("SELECT * FROM file_versions")) == 2
    project.audit("rebuild")
    project.audit("undo", "--yes")
    assert project.tree() == before


@pytest.mark.parametrize("line", ['find src -type f | while read f; do echo x >> "$f"; done', "sed -i 'w copy' a.txt"])
def test_words_that_only_seem_to_tell_all(project, line):
    project.write("src/two\nlines", "")
    before = project.tree()
    project.shell(line)
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_a_formatter_belongs_to_the_call_before_it(project):
    before = project.tree()
    for name in ("a.txt", "a.txt", "b.txt"):
        project.write_by_tool(name, f"new {time.time_ns()}")
        project.write(name, f"formatted {time.time_ns()}")
    project.write("generated", "by the last hook")
    project.hook("PostToolBatch", tool_calls=[])
    project.audit("undo", "--yes")
    assert project.tree() == before


@pytest.mark.parametrize("tool", ["Bash", "Write"])
def test_what_is_saved_while_permission_is_asked_for_stays(served, tool):
    given = {"command": "./tool"} if tool == "Bash" else {"file_path": str(served.project / "a.txt"), "content": "x"}
    served.before(tool, given, tool)
    served.hook("PermissionRequest", tool_name=tool, tool_input=given)
    served.run("echo mine > a.txt; echo mine > notes; rm b.txt")
    mine, file = served.tree(), shelf.Shelf(served.home).file_of(str(served.project))
    sizes = {os.fsencode(served.project / name): size for name, size in (("a.txt", 5), ("notes", 5), ("b.txt", None))}
    assert eventually(lambda: {path: getattr(TreeFile(file).entry(path), "size", None) for path in sizes} == sizes)
    seen_us = now_us()
    assert eventually(lambda: now_us() > seen_us + permission_wait.SLACK_US)
    end = served.payload("PostToolUse", tool_name=tool, tool_input=given, tool_use_id=tool, duration_ms=0)
    with subprocess.Popen(served.hook_argv("PostToolUse"), stdin=subprocess.PIPE, env=served.env) as hook:
        hook.stdin.write(b" " * (1 << 17))  # more than a pipe holds, so it has arrived, however slow the machine is
        served.write("a.txt", "x")
        hook.communicate(json.dumps(end).encode())
    served.audit("undo", "--yes")
    assert served.tree() == mine


def test_an_interrupted_call_is_taken_back_only_by_force(project):
    before = project.tree()
    project.bash("./tool")
    project.run("rm -r src; echo x > a.txt")
    assert "may be yours" in project.failure("undo", "--yes")
    project.audit("undo", "--yes", "--force")
    assert project.tree() == before


def test_a_call_that_cannot_wait_for_the_mirror_is_not_covered(project, monkeypatch):
    project.write_by_tool("good", "keep")
    project.prompt("next")
    monkeypatch.setattr(moments, "WAIT_SECONDS", 0.01)
    monkeypatch.setattr("audit.files.mirror.mirror.detach", lambda *_, **__: None)
    with file_lock(shelf.lock_of(shelf.Shelf(project.home).file_of(str(project.project))), 1):
        project.script("rm a.txt")
    said = project.failure("undo", "--yes")
    assert "not covered" in said
    assert "--call 1" in said
    assert (project.project / "good").exists()


def test_a_prompt_with_a_call_that_was_not_covered_is_no_success(project):
    project.configure("[backup]\nmirror_mb = 0")
    project.write_by_tool("b.txt", "new")
    project.script("rm a.txt")
    assert "1 call not covered" in project.failure("undo", "--yes")
    assert project.run("cat b.txt") == "alpha b.txt\n"


def test_a_disk_that_states_no_size_has_room(project, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result((4096, 4096, *[0] * 8)))
    before = project.tree()
    project.script("rm a.txt")
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_a_damaged_mirror_is_built_anew(project):
    [file] = shelf.Shelf(project.home).files()
    os.unlink(file)
    Path(file).write_bytes(b"no database" * 1000)
    before = project.tree()
    project.script("rm a.txt")
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_mirrors_keep_to_their_room_and_go_when_unused(project):
    project.configure("[backup]\nmirror_mb = 1")
    for number in range(10):
        project.write(f"data/{number}", os.urandom(200_000))
    before = project.tree()
    project.shell("rm -r data")
    project.audit("undo", "--yes")
    assert project.tree() == before
    project.stop()
    [file] = shelf.Shelf(project.home).files()
    assert os.path.getsize(file) < 1_000_000
    project.script(":")
    assert any("without room" in detail for _, detail in mirrors.examine_mirrors(project.home))
    os.utime(shelf.lock_of(file), (0, time.time() - 15 * 86_400))
    mirrors.expire(project.home)
    assert not os.path.exists(file)


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        *((line, "ask") for line in ("rm -r d", "echo > d/big", "mv d/big x && rm x", "gzip d/big; rm d/*.gz")),
        ("rsync -a --delete src/ d/", "ask"),
        *((line, "pass") for line in ("mv d e", "gzip d/big", "echo >> d/big", "rm -r build tmp", "rm made")),
    ],
)
def test_what_cannot_be_saved_is_asked_about(project, command, decision):
    project.configure(SMALL)
    for name in ("d/big", "build/big", "tmp/big"):
        project.write(name, "x" * 2000)
    project.shell("cp d/big made")
    assert project.bash(command).decision == decision


@pytest.mark.parametrize(
    ("rules", "found"),
    [("", ["guest-destroy"]), ("[rules]\nmode = 'observe'", ["guest-destroy", "unsaved-files"])],
)
def test_no_folder_is_gone_through_for_a_call_that_is_denied_anyway(project, rules, found):
    project.configure(SMALL + rules)
    project.write("d/big", "x" * 2000)
    project.bash("qm destroy 105; rm -r d")
    assert [row["rule"] for row in project.sql("SELECT rule FROM verdicts ORDER BY rule")] == found


@pytest.mark.parametrize(
    "prompts", [["gzip dump"], ["echo old | gzip > dump.gz", "gzip -f dump"], ["gzip -k dump", "rm dump"]]
)
def test_the_last_copy_stays(project, prompts):
    project.configure(SMALL)
    dump = project.write("dump", "x" * 2000).read_text()
    for lines in prompts:
        project.prompt("go on")
        project.script(lines)
    for _ in prompts:
        project.failure("undo", "--yes")
    assert project.run("zcat dump.gz") == dump


def test_a_lost_repository_is_named(project):
    project.write("src/.git/HEAD", "")
    project.script("rm -r src")
    assert "src/.git" in project.failure("undo", "--yes")


def test_bytecode_does_not_keep_a_new_package(project):
    before = project.tree()
    project.script("mkdir -p pkg/sub; touch pkg/m.py pkg/sub/m.py; python3 -m compileall -q pkg")
    project.audit("undo", "--yes")
    assert project.tree() == before


@pytest.mark.parametrize(
    ("line", "is_running"),
    [
        ("(sleep 1; echo > a) >/dev/null 2>&1 &", True),
        ("nohup ./serve & echo started", True),
        ("cat <<E &\ntext\nE", True),
        ("a & b & wait", False),
        ("a && b &> log 2>&1 |& c", False),
        ("echo 'a & b' \"c & d\" \\&; cat <<'E'\nx & y\nE", False),
    ],
)
def test_which_lines_leave_a_job_running(line, is_running):
    call = Call(assistant="claude", moment="after", cwd="/", project="/", action=Run(line))
    assert goes_on(call, read(line, "/", {})) == is_running


def test_a_file_that_a_server_writes_holds_up_no_other(project):
    project.write_by_tool("a.txt", "new")
    with (project.project / "dev.log").open("ab", buffering=0) as log:
        project.call("Bash", {"command": "./tool"}, effect=lambda: log.write(b"one"))
        log.write(b"two")
        assert "background" in project.failure("undo", "--yes")
    assert project.run("cat a.txt dev.log") == "alpha a.txt\nonetwo"


def test_a_part_is_taken_back_and_the_rest_later(project):
    before = project.tree()
    project.script("echo x > a.txt; rm -r src")
    project.audit("undo", "--yes", "src")
    assert project.tree() == before | {"a.txt": (before["a.txt"][0], b"x\n")}
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_the_patch_of_a_session_applies_in_reverse(project):
    before = project.tree()
    project.script("printf 'gr\\374n\\r\\n' > 'new \"file\"'; echo more >> a.txt; chmod 755 b.txt; ln -sf b.txt link")
    project.write_by_tool("a.txt", "again")
    patch = subprocess.check_output([project.command, "diff", "--session", "s1"], env=project.env, cwd=project.project)
    subprocess.run([program("git"), "apply", "-R"], input=patch, env=project.env, cwd=project.project, check=True)
    assert project.tree() == before


@pytest.mark.parametrize("is_noticed_by", ["prompt", "undo"])
def test_what_changes_while_a_command_is_in_the_background_comes_back_by_force(project, is_noticed_by):
    before = project.tree()
    project.call("Bash", {"command": "./tool", "run_in_background": True}, {"backgroundTaskId": "b1"})
    project.write_by_tool("a.txt", "new")
    project.write("a.txt", "formatted")
    project.hook("PostToolBatch", tool_calls=[])
    project.stop()
    project.run("rm -r src; echo x > b.txt")
    if is_noticed_by == "prompt":
        project.prompt("next")
    assert "may be yours" in project.audit("undo", "--yes", code=1).stdout
    assert project.run("cat a.txt b.txt") == "alpha a.txt\nx\n"
    project.audit("undo", "--yes", "--force", code=1)
    assert project.tree() == before


def test_a_write_through_a_hard_link_outside_the_project_is_seen(served):
    served.run("ln a.txt ../twin; touch a.txt")
    before = served.tree()
    served.script("echo x >> ../twin")
    served.audit("undo", "--yes")
    assert served.tree() == before


@pytest.mark.parametrize("link", ["ln", "link", "cp -l"])
@pytest.mark.parametrize(
    "rest", ["twin; echo x >> twin", "twin; echo x >> twin; rm twin", "../twin; echo x >> ../twin"]
)
def test_a_write_through_a_hard_link_of_the_same_call_is_undone(served, link, rest):
    served.script("true")
    before = served.tree()
    served.shell(f"{link} a.txt {rest}")
    served.audit("undo", "--yes")
    assert served.tree() == before


def test_a_prompt_that_waits_for_force_names_the_one_before(project):
    project.write_by_tool("bad", "x")
    project.prompt("serve")
    project.call("Bash", {"command": "./tool", "run_in_background": True}, {"backgroundTaskId": "b1"})
    project.write("a.txt", "mine")
    said = project.failure("undo", "--yes")
    assert "ran in the background" in said
    assert "`audit undo --call 1` goes on" in said


def test_a_new_folder_that_stays_is_told_with_what_it_holds(project):
    project.script("mkdir -p app/node_modules/x; touch app/index.js")
    assert "app, which holds node_modules." in project.failure("undo", "--yes")


def test_a_formatter_that_writes_in_the_middle_of_our_hook_belongs_to_the_call(project, monkeypatch):
    before, end = project.tree(), moments.end

    def end_after_the_formatter(*arguments, **options):
        project.write("a.txt", "formatted")
        return end(*arguments, **options)

    monkeypatch.setattr(moments, "end", end_after_the_formatter)
    project.write_by_tool("a.txt", "new")
    project.audit("undo", "--yes")
    assert project.tree() == before
