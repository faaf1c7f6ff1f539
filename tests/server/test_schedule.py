"""`audit schedule`, with a stand-in `crontab` that keeps the table in a file."""

import subprocess

import pytest

STAND_IN = """#!/bin/sh
if [ "$1" != -l ]; then /bin/cat > "$HOME/table"; elif [ -e "$HOME/table" ]; then /bin/cat "$HOME/table"
else echo "${COMPLAINT:-no crontab for me}" >&2; exit 1; fi
"""


@pytest.fixture
def table(machine):
    machine.write("bin/crontab", STAND_IN).chmod(0o755)
    machine.env["PATH"] = str(machine.project / "bin")
    machine.configure(f'[server]\nurl = "sqlite:///{machine.root}/central.db"\n')
    return machine.user_home / "table"


def test_the_entry_works_without_an_environment_and_the_others_stay(machine, table):
    others = b"MAILTO=me\n\n0 3 * * * backup.sh # gr\xf6\xdfer\n"
    table.write_bytes(others)
    odd = machine.data.rename(machine.root / "it's 100% here")
    machine.env["AUDIT_HOME"] = str(odd)
    assert ["already" in machine.audit("schedule").stdout for _ in range(2)] == [False, True]
    *times, command = table.read_bytes().removeprefix(others).decode().split(None, 5)
    assert times == ["*/5", "*", "*", "*", "*"]
    assert "%" not in command.replace("\\%", "")
    subprocess.run(["/bin/sh", "-c", command.replace("\\%", "%")], env={"HOME": str(machine.user_home)}, check=True)
    assert (machine.root / "central.db").exists()
    machine.audit("schedule", "--remove")
    assert table.read_bytes() == others


def test_a_table_that_cannot_be_read_is_not_written(machine, table):
    assert "not allowed" in machine.failure("schedule", env={"COMPLAINT": "you are not allowed"})
    assert not table.exists()
    machine.audit("schedule")
    assert table.read_text().count("\n") == 1


def test_a_server_that_cron_would_not_know_is_refused(machine, table):
    machine.configure("")
    assert "AUDIT_SERVER_URL" in machine.failure("schedule")
    assert ".env" in machine.failure("schedule", env={"AUDIT_SERVER_URL": "mysql://me:hunter2@localhost/db"})
    assert not table.exists()


def test_a_password_that_only_this_shell_has_is_refused_but_another_url_is_not(machine, table):
    assert "central.db" in machine.audit("schedule", env={"AUDIT_SERVER_URL": "sqlite:///srv/other.db"}).stdout
    machine.configure("")
    machine.home.env_file.write_text("CLAUDE_DB_HOST=db.invalid\n")
    assert ".env" in machine.failure("schedule", env={"CLAUDE_DB_PASSWORD": "hunter2"})
