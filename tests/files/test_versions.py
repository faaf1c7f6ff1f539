"""What is saved around a call, and what `history`, `diff` and `restore` make of it."""

import hashlib
import os
import tracemalloc

import pytest

from audit.files import saving, states, survey
from audit.files.summary import file_changes
from audit.redact.detector import MASK
from audit.redact.redactor import Redactor
from storage.disk import file_lock

TOKEN = "ghp_" + "Zk81hqLm2xPw" * 3


def test_versions_count_up_and_equal_content_adds_none(desk):
    desk.write("a.php", "one")
    for text in ("two", "two", "one"):
        desk.write_by_tool("a.php", text)
    rows = desk.sql("SELECT * FROM file_backup_history ORDER BY id")
    assert [(row["version"], row["file_size"]) for row in rows] == [(1, 3), (2, 3), (3, 3)]
    assert (rows[0]["content_hash"], rows[0]["reason"]) == (
        hashlib.sha256(b"one").hexdigest(),
        "Claude Code Pre-Hook Backup",
    )
    assert desk.versions("a.php") == [b"one", b"two", b"one"]
    assert desk.sql("SELECT COUNT(*) AS n FROM contents WHERE codec = 'zstd'") == [{"n": 2}]
    changes = desk.sql("SELECT * FROM file_changes")
    assert [row["changed"] for row in changes] == [1, 0, 1]
    desk.audit("rebuild")
    assert (desk.sql("SELECT * FROM file_backup_history ORDER BY id"), desk.sql("SELECT * FROM file_changes")) == (
        rows,
        changes,
    )


@pytest.mark.parametrize(
    ("tool", "field"), [("Edit", "file_path"), ("MultiEdit", "file_path"), ("NotebookEdit", "notebook_path")]
)
def test_the_version_is_on_disk_before_the_tool_runs(desk, tool, field):
    desk.before(tool, {field: str(desk.write("a", "old"))})
    assert [row["file_size"] for row in desk.json("history", "a")] == [3]


def test_a_command_that_writes_nothing_leaves_no_trace(project):
    project.shell("cat a.txt | sed s/a/b/ 2>/dev/null >&2; ls src")
    assert not any("files" in event["facts"] for event in project.events())


@pytest.mark.parametrize(
    "name", ["it's [1] *.txt", "two\nlines", "Größe", os.fsdecode(b"latin\xe4"), "-rf", "\x1b[31m"]
)
def test_odd_names(desk, name):
    path = desk.write(f"odd/{name}", "old")
    desk.shell("rm odd/*")
    assert "\x1b" not in desk.audit("undo", "--yes").stdout
    assert path.read_text() == "old"
    assert len(desk.json("history", path)) == 1


@pytest.mark.parametrize(
    ("settings", "name", "reason"),
    [
        ("", "vendor/lib.php", "excluded"),
        ("", "env/lib/x.py", "excluded"),
        ("", "../../audit/spare", "excluded"),
        ("exclude = ['*.log']", "logs/a.log", "excluded"),
        ("exclude = ['build/']", "build/a", "excluded"),
        ("paths = ['~/shop/src']", "a.txt", "outside"),
        ("max_mb = 0.000003", "a.txt", "too large"),
    ],
)
def test_what_is_skipped_is_journaled_with_its_reason(desk, settings, name, reason):
    desk.configure(f"[rules]\ndisable = ['self-protection']\n[backup]\n{settings}")
    desk.write("env/pyvenv.cfg", "")
    desk.write(name, "old")
    desk.write_by_tool(name, "newer")
    assert desk.sql("SELECT * FROM file_backup_history") == []
    assert reason in desk.skipped(name)[0]
    assert reason in desk.failure("undo", "--yes")
    assert reason in desk.failure("restore", name, "--version", 1)


@pytest.mark.parametrize("path", ["", ".", "../shop", "$HOME/shop", "~no-such-user/shop"])
def test_paths_that_would_save_nothing_are_refused(desk, path):
    desk.configure(f"[backup]\npaths = ['{path}']")
    assert "matches no file" in desk.write_by_tool("a.txt", "new").to_user
    assert len(desk.sql("SELECT * FROM file_versions")) == 1


def test_paths_reach_into_a_folder_that_is_removed(project):
    project.configure("[backup]\npaths = ['~/shop/*/deep']")
    project.shell("rm -r src")
    assert [row["file_path"] for row in project.sql("SELECT * FROM file_versions")] == [
        f"{project.project}/src/deep/c.txt"
    ]


def test_a_project_below_a_folder_named_vendor_is_saved(desk):
    desk.env["CLAUDE_PROJECT_DIR"] = str(desk.project / "vendor/app")
    desk.write_by_tool("vendor/app/a", "new")
    assert len(desk.sql("SELECT * FROM file_versions")) == 1


def test_a_pipe_is_never_read(desk):
    os.mkfifo(pipe := desk.project / "pipe")
    desk.before("Write", {"file_path": str(pipe)})
    assert "no regular file" in desk.skipped("pipe")[0]
    was_a_file = states.look(str(desk.write("a", "")))
    assert saving.read(str(pipe), was_a_file, 100)[0].skipped == "special"


def test_a_file_that_keeps_changing_is_skipped(desk, monkeypatch):
    path, fstat = desk.write("log", ""), os.fstat

    def growing(descriptor):
        with path.open("a") as file:
            file.write("line\n")
        return fstat(descriptor)

    monkeypatch.setattr(os, "fstat", growing)
    assert saving.read(str(path), states.look(str(path)), 100)[0].skipped == "unsteady"


@pytest.mark.parametrize("path", ["a\0b", "\ud83d", "x" * 5000, "/proc/kmsg", "/"])
def test_impossible_paths_do_no_harm(desk, path):
    assert desk.call("Write", {"file_path": path}).body == {}
    assert desk.sql("SELECT * FROM file_versions") == []


def test_past_the_limits_files_are_skipped_and_undo_says_so(desk, monkeypatch):
    desk.configure("[backup]\nmirror_mb = 0\n[rules]\ndisable = ['unsaved-files']")
    monkeypatch.setattr(survey, "MAX_FILES", 3)
    monkeypatch.setattr(survey, "MAX_LISTED", 6)
    for number in range(9):
        desk.write(f"many/{number}", str(number))
    desk.shell("rm -r many")
    assert "went past" in desk.skipped("many/4")[0]
    assert "went past" in desk.skipped("many/8")[0]
    assert "skipped" in desk.failure("undo", "--yes")
    assert sorted(desk.tree()) == ["many", "many/0", "many/1", "many/2"]


def test_running_out_of_time_is_journaled(project, monkeypatch):
    project.configure("[backup]\nmirror_mb = 0\n[rules]\ndisable = ['unsaved-files']")
    monkeypatch.setattr(survey, "MAX_SECONDS", -1)
    project.shell("rm a.txt")
    assert "in the hook's time" in project.skipped("a.txt")[0]
    assert "in the hook's time" in project.failure("undo", "--yes")


def test_a_large_save_holds_little_in_memory(desk):
    for number in range(20):
        desk.write(f"big/{number}", os.urandom(1_500_000))
    before = desk.tree()
    desk.shell("echo warm > up; rm up")
    tracemalloc.start()
    desk.shell("rm -r big")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000  # of 30 MB
    desk.audit("undo", "--yes")
    assert desk.tree() == before
    desk.audit("verify")


def test_versions_wait_in_the_spool_while_the_journal_is_locked(desk, monkeypatch):
    monkeypatch.setattr(saving, "BATCH_BYTES", 1)
    monkeypatch.setattr("audit.hook.storing.PATIENCE", 0)
    for name in "abc":
        desk.write(f"src/{name}", name)
    before = desk.tree()
    with file_lock(desk.data / "journal.lock", 1):
        desk.shell("rm -r src")
    desk.audit("undo", "--yes")
    assert desk.tree() == before
    desk.audit("verify")


def test_calls_without_an_id_are_paired(project):
    before, call = project.tree(), {"tool_name": "Bash", "tool_input": {"command": "echo new > a.txt"}}
    project.hook("PreToolUse", **call)
    project.run("echo new > a.txt")
    project.hook("PostToolUse", **call, tool_response="")
    project.audit("undo", "--yes")
    assert project.tree() == before


def test_a_file_named_in_a_script_gets_a_version_only_if_it_changed(project):
    project.shell("""perl -e 'my $word = "hunter2.x"; open(I, "<", "a.txt"); open(O, ">", "b.txt"); print O <I>'""")
    assert {row["file_path"] for row in project.sql("SELECT * FROM file_versions")} == {f"{project.project}/b.txt"}
    assert [row["reason"][12:16] for row in project.json("history", "b.txt")] == ["Pre-", "Post"]
    assert "hunter2" not in str([event["facts"] for event in project.events()])


@pytest.mark.parametrize(
    ("name", "content", "is_secret"),
    [
        (".env.local", "A=1", True),
        (".env-prod", "A=1", True),
        (".env~", "A=1", True),
        ("tls/server.KEY", "x", True),
        ("server.key.bak-2027", "x", True),
        ("secrets/db", "x", True),
        ("app.py.bak", "x", False),
        ("app.py", f"token = '{TOKEN}'", True),
        ("setup.ps1", f"$token = '{TOKEN}'".encode("utf-16"), True),
        ("app.db", b"\0\x81password=Zk81hqLm\0\xff", True),
        ("image.bin", b"\0\xd5Pw=\x13K\x8f\x17\xa1)\x8a\xc2\xcf", False),
        (".env", "", False),
        ("app.py", "print(1)", False),
    ],
)
def test_secret_looking_versions_are_marked(desk, name, content, is_secret):
    desk.write(name, content)
    desk.shell(f"rm {name}")
    assert len(desk.sql("SELECT * FROM secret_contents")) == is_secret


def test_a_secret_in_a_name_does_not_reach_the_journal(desk):
    desk.bash(f"echo x > {TOKEN}.md")
    assert TOKEN.encode() not in desk.stored_bytes()
    desk.shell(f"echo x > {TOKEN}.txt")
    assert TOKEN.encode() not in b"".join(path.read_bytes() for path in desk.data.glob("journal.db*"))
    assert "secret in its name" in desk.audit("undo", "--dry-run").stdout


def test_the_changes_of_a_call_show_no_secret(project):
    project.write(".env", "PIN=4711\n")
    project.env["T"] = TOKEN
    project.shell("echo token=$T >> a.txt; cp .env copy; rm b.txt")
    rows = file_changes(project.writer.reader(), 2, Redactor())
    assert [(row["change"], row["diff"]) for row in rows] == [
        ("edited", ["@@ -1 +1,2 @@", " alpha a.txt", f"+token={MASK}"]),
        ("deleted", ["@@ -1 +0,0 @@", "-alpha b.txt"]),
        ("created", []),
    ]


def test_a_renamed_secret_file_stays_secret_through_edits(project):
    project.write(".env", "PIN=4711\n")
    for command in ("mv .env settings", "echo A=1 >> settings", "echo B=1 >> settings"):
        project.shell(command)
    assert len(project.sql("SELECT * FROM secret_contents")) == 3
    assert "4711" not in project.audit("show", 4).stdout


def test_diff_shows_the_last_change_or_the_named_one(desk):
    def changed_lines(*options):
        return desk.audit("diff", "a", *options).stdout.split("\n")[3:-1]

    desk.write_by_tool("a", "one\n")
    assert changed_lines() == ["+one"]
    desk.write_by_tool("a", "\x1b[2J\n")
    assert changed_lines() == ["-one", "+\\x1b[2J"]
    desk.write_by_tool("a", "three\n")
    assert changed_lines("--from", 1) == ["-one", "+three"]
    assert changed_lines("--to", 1) == ["+one"]
    desk.shell("rm a")
    assert changed_lines() == ["-three"]
    assert "deleted" in desk.audit("history", "a").stdout
    assert "only 1 to 3" in desk.failure("diff", "a", "--to", 9)
    desk.write_by_tool("a", "\0")
    assert "Binary" in desk.audit("diff", "a").stdout


@pytest.mark.parametrize("data", [b"", b"crlf\r\nno end", bytes(range(256))])
def test_restore_is_exact_goes_through_a_symlink_and_can_be_taken_back(desk, data):
    path = desk.write("real", data)
    path.chmod(0o751)
    (desk.project / "link").symlink_to("real")
    desk.write_by_tool("link", "new")
    path.write_text("by hand")
    path.chmod(0o600)
    by_hand = desk.tree()
    said = desk.audit("restore", "link", "--version", 1).stderr
    assert desk.tree() == by_hand | {"real": (0o100751, data)}
    desk.audit("undo", "--call", said.partition("--call ")[2].partition("`")[0], "--yes")
    assert desk.tree() == by_hand


def test_a_version_has_the_mode_with_which_it_was_last_changed(desk):
    desk.write_by_tool("run.sh", "one")
    desk.shell("chmod 750 run.sh")
    desk.write_by_tool("run.sh", "two")
    desk.audit("restore", "run.sh", "--version", 1)
    assert desk.tree() == {"run.sh": (0o100750, b"one")}


def test_restore_to_another_place(project):
    project.shell("rm src/run.sh")
    project.audit("restore", "src/run.sh", "--version", 1, "--to", "new/place")
    assert project.tree()["new/place"] == (0o100755, b"alpha src/run.sh\n")
    assert "no regular file" in project.failure("restore", "src/run.sh", "--version", 1, "--to", "src")
    assert "no version of" in project.failure("history", "never.txt")


def test_an_erased_content_is_named_as_such(project):
    project.shell("rm a.txt")
    project.audit("forget", 2, "--yes")
    assert project.json("history", "a.txt")[0]["note"] == "content erased"
    assert "was erased" in project.failure("restore", "a.txt", "--version", 1)
    assert "was erased" in project.failure("diff", "a.txt")
    assert "was erased" in project.failure("undo", "--yes")


@pytest.mark.parametrize("database", ["sqlite", "mariadb"], indirect=True)
def test_history_diff_and_restore_from_the_server(machine, database, new_machine):
    path = machine.write("run.sh", b"\xff old\n")
    path.chmod(0o750)
    machine.write_by_tool("run.sh", "new\n")
    machine.write_by_tool(".env", "PIN=4711\n")
    machine.audit("sync")
    lead = new_machine()
    lead.env["AUDIT_SERVER_URL"] = database.url
    assert [row["version"] for row in lead.json("history", path, "--server")] == [1, 2]
    assert "+new" in lead.audit("diff", path, "--server").stdout
    lead.audit("restore", path, "--server", "--version", 1, "--to", "copy")
    copy = lead.project / "copy"
    assert (copy.read_bytes(), copy.stat().st_mode & 0o777, lead.journal.exists()) == (b"\xff old\n", 0o750, False)
    assert "looked secret" in lead.failure("restore", machine.project / ".env", "--server", "--version", 1)
