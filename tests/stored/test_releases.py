"""What a release has stored opens, whole, in this one. The folders beside this file never change."""

import gzip
import json
import re
import subprocess
from pathlib import Path

import pytest

from audit.assistants.claude.settings import EVENTS
from tests.stored.write import BINARY, tables
from tests.support.servers import only
from tests.support.tools import program

HERE = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in HERE.glob("*/journal.db.gz"))

each_release = pytest.mark.parametrize("release", RELEASES)


def stored(release, name):
    return gzip.decompress((HERE / release / f"{name}.gz").read_bytes())


def adopt(machine, release):
    machine.configure((HERE / release / "config.toml").read_bytes())
    machine.journal.write_bytes(stored(release, "journal.db"))
    return machine


def load_dump(database, release):
    client = [program("mariadb"), "--no-defaults", "--socket", database.server.socket, "--user=root", database.name]
    subprocess.run(client, input=stored(release, "server.sql"), check=True)


def assert_holds_its_rows(machine, release, *source):
    """A later release may add columns."""
    found = tables(machine, *source)
    for table, rows in json.loads(stored(release, "rows.json"))["server" if source else "journal"].items():
        assert rows
        assert [{column: row[column] for column in rows[0]} for row in found[table]] == rows


def first_version_of_the_binary(machine, *source):
    (row,) = machine.json("query", "SELECT DISTINCT file_path FROM file_backup_history WHERE file_size = 256", *source)
    machine.audit("restore", row["file_path"], "--version", 1, "--to", "copy.bin", *source)
    return (machine.project / "copy.bin").read_bytes()


def test_every_kind_of_event_is_stored(new_machine):
    manual = (HERE.parents[1] / "docs/architecture.md").read_text()
    own = set(re.findall(r"`([A-Z][a-z]+\w*)`", manual.partition("| Our own types")[2].partition("\n\n")[0]))
    kept = {event["type"] for release in RELEASES for event in adopt(new_machine(), release).events()}
    assert kept >= {*EVENTS, *own, "FromALaterClient"}


@each_release
def test_the_journal_opens_verifies_and_is_rebuilt_alike(new_machine, release):
    machine = adopt(new_machine(), release)
    machine.audit("verify")
    assert_holds_its_rows(machine, release)
    machine.audit("rebuild")
    assert_holds_its_rows(machine, release)
    assert first_version_of_the_binary(machine) == BINARY


@each_release
def test_hooks_go_on_with_its_journal_and_configuration(new_machine, release):
    machine = adopt(new_machine(), release).install()
    assert "deploy job" in machine.bash("ssh prod-2 systemctl restart nginx", session="s4").to_assistant
    machine.stop(session="s3")
    assert machine.statuses()[-2:] == ["completed", "blocked"]
    machine.audit("verify")


@each_release
@only("mariadb")
def test_the_server_opens_verifies_and_takes_more(new_machine, database, release):
    load_dump(database, release)
    machine = adopt(new_machine(), release).install()
    machine.env["AUDIT_SERVER_URL"] = database.url
    machine.audit("server", "upgrade")
    assert_holds_its_rows(machine, release, "--server")
    assert first_version_of_the_binary(machine, "--server") == BINARY
    machine.prompt("one more")
    machine.audit("sync")
    assert "one more" in machine.json("log", "--server")[-1]["request"]
    machine.audit("verify", "--server")
    machine.audit("verify", "--server", "--all")
