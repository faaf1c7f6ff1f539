"""Targets, rules, prompts, billing windows and the status line."""

import json
from datetime import UTC, datetime

import pytest

from audit.model.actions import Run
from audit.recording.targets import words_alone
from audit.shell.targets import targets_of
from tests.stored.test_releases import adopt
from tests.support.browser import days_ago, import_calls
from tests.support.servers import only

WARNING = '[[rule]]\nid = "birds"\nprogram = "zebrafinch"\naction = "warn"\n'


def ids(machine, *options):
    return [row["id"] for row in machine.json("log", *options)]


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("mysql -hPVE1 -e 'SELECT 1'", "pve1"),
        ("mysql -ushop -pch4nge shop", ""),
        ('curl --oauth2-bearer s3cr3t "$address"', ""),
        ("mysqldump --host=db1 shop", "db1"),
        ("psql postgresql://shop:pw@db2:5432/shop", "db2"),
        ("psql 'host=db3 dbname=shop'", "db3"),
        ("curl -k -H 'Referer: x' -e https://other https://root@pve1:8006/api", "pve1"),
        ("curl -o out.txt pve1:8006/api", "pve1"),
        ("wget http://[::1]:80/", "::1"),
        ("ssh pve2 pct exec 104 -- id", "pve2 104"),
        ("qm snapshot 105 before", "105"),
        ("docker -H ssh://root@dock exec shop-db ls", "dock shop-db"),
        ("ping -c 3 web1", "web1"),
        ("git clone https://git.example.org/shop", "git.example.org"),
        ("git commit -m 'see https://example.org'", ""),
        ("echo https://pve1; df -h pve1; ssh $unknown id", ""),
    ],
)
def test_the_targets_of_a_command(line, targets):
    assert targets_of(words_alone(Run(line))) == targets.split()


@only("sqlite", "mariadb")
def test_filters_and_reports_agree_on_journal_and_server(machine, database):
    machine.configure(WARNING)
    machine.write("deploy.sh", "#!/bin/sh\nssh pve1 true\n").chmod(0o755)
    machine.prompt("Deploy", session="abc-1")
    machine.call("Bash", {"command": "./deploy.sh"}, session="abc-1")
    machine.call("Bash", {"command": "zebrafinch; scp pve1:a pve2:b"}, session="abc-1")
    machine.bash("ssh pve1 qm destroy 105", session="abd-2")
    (machine.project / "deploy.sh").unlink()
    machine.audit("sync")
    for source in ([], ["--server"]):
        for options, found in [
            (["--target", "pve1"], [2, 3, 4]),
            (["--target", "*2"], [3]),
            (["--rule", "birds"], [3]),
            (["--verdict", "deny"], [4]),
            (["--rule", "birds", "--verdict", "deny"], []),
            (["--session", "abc"], [1, 2, 3]),
        ]:
            assert ids(machine, *options, *source) == found, options
        assert "[warn birds] zebrafinch" in machine.audit("log", *source).stdout
        assert "several sessions start with ab" in machine.failure("report", "--session", "ab", *source)
        report = machine.json("report", "--by", "target", *source)
        assert {row["key"]: row["calls"] for row in report["rows"]} == {"pve1": 3, "pve2": 1, "105": 1}
        assert report["totals"]["calls"] == 3
        assert "1: Deploy" in machine.audit("show", 2, *source).stdout
        assert [call["id"] for call in machine.json("show", 1, *source)[0]["calls"]] == [2, 3]


def test_a_secret_becomes_no_target(machine):
    machine.call("Bash", {"command": "mysql -pZq8vT2mLx9Rw"})
    machine.bash("curl https://Zq8vT2mLx9Rw.example.org https://pve1")
    assert machine.json("show", 2)[0]["targets"] == ["pve1"]


def test_the_calls_of_the_first_release_are_found_by_target(new_machine):
    machine = adopt(new_machine(), "0.1.0").install()
    older = ids(machine, "--target", "*")
    machine.bash("ssh fresh id", session="new")
    assert older
    assert ids(machine, "--target", "*") == [*older, machine.rows()[-1]["id"]]
    assert machine.json("report", "--by", "target")["totals"]["calls"] == len(older) + 1


def test_a_billing_window_opens_with_the_hour_of_its_first_response(machine):
    times = [datetime(2026, 3, 1, hour, minute, tzinfo=UTC) for hour, minute in ((9, 40), (13, 59), (14, 1), (23, 30))]
    import_calls(machine, [(time, "Bash", "ok") for time in times])
    rows = machine.json("report", "--by", "block", "--tz", "Asia/Kolkata")["rows"]
    assert [(row["key"], row["until"], row["calls"], row["responses"]) for row in rows] == [
        ("2026-03-01 14:30", "19:30", 2, 2),
        ("2026-03-01 19:30", "00:30", 1, 1),
        ("2026-03-02 04:30", "09:30", 1, 1),
    ]


def test_the_status_line(machine):
    def line(given='{"session_id": "old"}'):
        (only_line,) = machine.audit("statusline", stdin=given).stdout.splitlines()
        return only_line

    import_calls(machine, [(days_ago(days), "Bash", "ok") for days in (3, 0)])
    machine.bash("rm -rf /", session="old")
    assert line() == "$3.00 session · $1.50 today · 1 blocked"
    assert line("no JSON") == "$1.50 today"
    for config in ('[rules]\nmode = "observe"\n', '[rules]\ndisable = ["destructive"]\n'):
        machine.configure(config)
        assert line().startswith("GUARD IS OFF")
    machine.settings.write_text(json.dumps(json.loads(machine.settings.read_text()) | {"disableAllHooks": True}))
    assert line().startswith("RECORDING AND GUARD ARE OFF")
