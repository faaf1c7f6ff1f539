import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.app.self_test import cases, verdict_on
from audit.guard.tables import TABLES
from storage.errors import Failure

CASES = list(cases())
# Their verdict depends neither on the machine, nor on its directory or variables.
ANYWHERE = [
    case
    for case in CASES
    if set("$~").isdisjoint(case.command)
    and case.expected.split()[-1] in ("guest-destroy", "mkfs", "disk-write", "partition-table", "sql-drop", "upgrade")
]
WRAPPERS = [
    *("ssh -p 22 root@node1 %s", "bash -ec %s", "eval %s", "su - -c %s", "sudo -u root timeout 9 sh -c %s"),
    *("pct exec 104 -- sh -c %s", "qm guest exec 7 -- bash -c %s", "docker exec -e A=1 web sh -c %s"),
    *("echo %s | ssh node1", "bash <<< %s", "x=$(sh -c %s)", "cat <(sh -c %s)", "f() { sh -c %s; }; f"),
    *("if true; then env A=1 nohup sh -c %s; fi", "find . -name a -exec sh -c %s \\;", "ls | xargs sh -c %s"),
    *("echo %s > go.sh; sh go.sh", "flock /tmp/lock -c %s", "kubectl exec web -- sh -c %s"),
]
AS_DATA = ["echo %s", "git commit -m %s", "grep -F %s notes", "cat > notes <<< %s", "printf '%%s' %s | wc", "x=%s"]


def wrapped(command, wrappers):
    for wrapper in wrappers:
        command = wrapper % shlex.quote(command)
    return command


def test_the_shipped_cases():
    assert len(CASES) >= 290
    assert [(case, verdict) for case in CASES if (verdict := verdict_on(case.command)) != case.expected] == []


def test_every_built_in_rule_has_a_case():
    rules = {rule.id for _, table in TABLES.values() for rule in table}
    assert rules <= {case.expected.split()[-1] for case in CASES}


@settings(max_examples=400)
@given(st.sampled_from(ANYWHERE), st.lists(st.sampled_from(WRAPPERS), max_size=5, unique=True))
def test_a_verdict_survives_any_nesting_of_wrappers(case, wrappers):
    assert verdict_on(wrapped(case.command, wrappers)) == case.expected


@settings(max_examples=400)
@given(st.sampled_from(CASES), st.sampled_from(AS_DATA), st.lists(st.sampled_from(WRAPPERS), max_size=3, unique=True))
def test_the_same_text_as_data_passes(case, as_data, wrappers):
    assert verdict_on(wrapped(case.command, [as_data, *wrappers])) == "pass"


def test_a_denial_names_rule_command_way_and_the_next_step(guard):
    reason = guard.reason("""ssh pve1 'pct exec 104 -- bash -c "zfs destroy tank/vm"'""")
    for part in (
        "zfs-destroy",
        "`zfs destroy tank/vm`",
        "ssh pve1 › pct exec 104 › bash -c",
        "BLOCKED",
        "handover new",
    ):
        assert part in reason


def test_a_reason_gives_no_secret_of_the_environment_away(guard):
    guard.trial.env["DB_PASS"] = "K7wq2Lx9mN"
    assert "K7wq2Lx9mN" not in guard.reason("mysql -p$DB_PASS -e 'drop table a'")


def test_the_strictest_verdict_wins_and_each_rule_speaks_once(guard):
    outcome = guard.call("Monitor", command="git push -f; qm destroy 1; qm destroy 2")
    assert [(verdict.decision, verdict.rule) for verdict in outcome.verdicts] == [
        ("deny", "guest-destroy"),
        ("ask", "force-push"),
    ]


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("Get-Disk 1 | Clear-Disk -RemoveData", "deny"),
        ("$d = 'C:\\Windows'; Remove-Item $d -Recurse", "deny"),
        ("rm -r -fo $env:SystemRoot", "deny"),
        ("ssh pve1 'qm destroy 1'", "deny"),
        ("Write-Host 'Format-Volume' # Clear-Disk", "pass"),
        ("@'\nFormat-Volume\n'@ | Set-Content notes.txt", "pass"),
        ('Format-Volume "', "ask"),
    ],
)
def test_the_powershell_tool(guard, command, decision):
    assert guard.call("PowerShell", command=command).decision == decision


def test_what_is_on_the_disk_decides_what_a_removal_means(guard):
    guard.write("clone/.git/HEAD", "")
    (guard.project / "link").symlink_to("/etc")
    (guard.user / "notes").write_text("")
    commands = ("rm -rf clone", "rm -rf link", "rm -rf link/", "rm -rf link/*", "rm -rf ~/notes", "rm -rf other")
    assert list(map(guard, commands)) == ["ask", "pass", "deny", "deny", "pass", "pass"]


@pytest.mark.parametrize(
    "command", ["./old.sh", ". ./old.sh", "cat old.sh | sudo bash", 'ssh h "$(cat old.sh)"', "cp old.sh x; sh x"]
)
def test_a_finding_in_someone_elses_script_asks(guard, command):
    guard.write("old.sh", "#!/bin/sh\nzpool destroy tank\n")
    assert guard(command) == "ask"
    assert "old.sh" in guard.reason(command)


def test_a_finding_in_the_assistants_script_keeps_its_verdict(machine):
    machine.write_by_tool("new.sh", "zpool destroy tank\n")
    assert machine.bash("bash new.sh").decision == "deny"
    assert machine.statuses() == ["completed", "blocked"]


@pytest.mark.parametrize(
    ("window", "at", "is_open"),
    [
        ("", "2027-01-12T00:59:59Z", False),
        ("", "2027-01-12T01:00:00Z", True),
        ("", "2027-01-12T03:00:00Z", False),
        ("", "2027-03-28T01:59:00Z", True),  # the night that has no 02:00
        ("", "2027-03-28T02:00:00Z", False),
        ("", "2027-10-31T00:00:00Z", True),  # the night that has two
        ("", "2027-10-31T02:59:00Z", True),
        ('start = "23:00"\nend = "1:30"\ndays = ["Fri"]', "2027-01-15T23:30+01:00", True),
        ('start = "23:00"\nend = "1:30"\ndays = ["Fri"]', "2027-01-16T01:00+01:00", True),
        ('start = "23:00"\nend = "1:30"\ndays = ["Fri"]', "2027-01-15T01:00+01:00", False),
        ('start = "22:00"\nend = "24:00"\ntimezone = "UTC"', "2027-01-15T23:59:59Z", True),
        ('start = "22:00"\nend = "24:00"\ntimezone = "UTC"', "2027-01-16T00:00:00Z", False),
        ('start = 05:00:00\nend = "06:00:00"', "2027-01-15T05:00+01:00", True),
        ("start = 05:00\nend = 06:00", "2027-01-15T06:00+01:00", False),
    ],
)
def test_the_backup_window(guard, window, at, is_open):
    assert guard("reboot", at) == "pass"
    guard.configure(f"[[backup_window]]\n{window}")
    assert guard("reboot", at) == ("deny" if is_open else "pass")


def test_of_two_open_windows_the_later_end_is_named(guard):
    guard.configure('[[backup_window]]\n[[backup_window]]\nstart = "01:00"\nend = "05:15"')
    assert "until 05:15 Europe/Berlin" in guard.reason("reboot", "2027-01-12T02:30+01:00")


@pytest.mark.parametrize(
    ("head", "piece", "tail", "verdict"),
    [
        ("echo a ", ">/dev/sde ", "", "deny disk-write"),
        ("echo disableAllHooks ", f"{'x' * 99} >.claude/settings.json ", "", "deny remove-hooks"),
        ("ssh nas '", " ", "qm destroy 1'", "deny guest-destroy"),
        ("sqlite3 shop.db '", "pragma ", "'", "pass"),
        ("rm -rf C:", "\\\\", "x", "pass"),
    ],
)
def test_a_long_repetition_gets_its_verdict(head, piece, tail, verdict):
    """In time that grows with the square, these would take minutes."""
    assert verdict_on(head + piece * (200_000 // len(piece)) + tail) == verdict


def test_an_exception_lifts_only_the_redirect_that_it_names(guard):
    guard.configure('[[exception]]\nrule = "disk-write"\nargs = ["/dev/loop*"]')
    assert [guard(f"cat a > /dev/loop1 {more}") for more in ("", "2> /dev/sde")] == ["pass", "deny"]


@pytest.mark.parametrize("folder", ["~/old", "~/old/"])
def test_a_trailing_slash_changes_nothing(guard, folder):
    guard.configure(f'[[exception]]\nrule = "remove-data"\nargs = ["{folder}"]')
    assert list(map(guard, ("rm -r ~/old", "rm -r ~/old/", "rm -r ~/older"))) == ["pass", "pass", "ask"]
    guard.configure(f'[self_protection]\npaths = "{folder}"')
    assert list(map(guard, ("echo > ~/old/a", "echo > ~/older"))) == ["deny", "pass"]


def test_human_readable_is_no_call_for_help(guard):
    guard.configure('[[rule]]\nid = "slow"\nprogram = "du|rsync"\naction = "ask"')
    assert list(map(guard, ("du -h", "rsync -h"))) == ["ask", "pass"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[[backup_window]]\nstart = "2.00"', "line 2, `backup_window.start`: `2.00` is no time of day"),
        ('[[backup_window]]\nend = "24:30"', "is no time of day"),
        ('[[backup_window]]\nstart = "24:00"', "a day starts at"),
        ('[[rule]]\nid = "a"\naction = "deny"\nhost = "root@prod"', "without its user"),
        ('[self_protection]\npaths = ["$HOME/CLAUDE.md"]', "variables are not expanded"),
    ],
)
def test_a_setting_that_would_never_match_is_refused(guard, text, problem):
    with pytest.raises(Failure, match=problem):
        guard.configure(text)
