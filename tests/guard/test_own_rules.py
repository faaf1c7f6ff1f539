import json

import pytest

from storage.errors import Failure

RESTART = '[[rule]]\nid = "restart"\nprogram = "systemctl"\nargs = ["restart"]\nhost = "prod-*"\naction = "ask"\n'


def rule(action="deny", id="own", **keys):
    return "[[rule]]\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in (keys | {"id": id, "action": action}).items()
    )


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("ssh root@PROD-1 'sudo /bin/systemctl --no-block restart nginx'", "ask"),
        ("ssh prod-1 pct exec 1 -- systemctl restart nginx", "ask"),
        ("ssh test-1 systemctl restart nginx", "pass"),
        ("systemctl restart nginx", "pass"),
        ("ssh prod-1 systemctl restart --help", "pass"),
        ("ssh prod-1 echo systemctl restart", "pass"),
    ],
)
def test_a_rule_about_a_program(guard, command, decision):
    guard.configure(RESTART)
    assert guard(command) == decision


def test_options_match_in_a_cluster_and_unless_excuses(guard):
    guard.configure(rule(program="git", subcommand="clean", args=["-x|-X"], unless="-n"))
    assert list(map(guard, ["git -C a clean -fdx", "git clean -nx", "git add -x clean"])) == ["deny", "pass", "pass"]


def test_rules_about_other_tools(guard):
    guard.configure(rule(tool="Edit|Write", path="**/*.lock") + rule("warn", "url", field="url", pattern="^http:"))
    assert guard.call("Write", file_path="a/uv.lock").decision == "deny"
    assert guard.call("Read", file_path="a/uv.lock").decision == "pass"
    assert guard.call("WebFetch", url="http://example.org/\ud83d").decision == "warn"
    assert guard.call("WebFetch", url="https://example.org").decision == "pass"


@pytest.mark.parametrize(
    ("path", "command", "is_held"),
    [
        ("/opt/app/app.ini", "sed -i s/a/b/ /opt/app/app.ini", True),
        ("/opt/app/app.ini", "ssh web1 'cd /opt/app && echo x >> app.ini'", True),
        ("/opt/app/app.ini", "ssh web1 'sed -i s/a/b/ /opt/*/*.ini'", True),
        ("/opt/app/app.ini", "cp app.ini /opt/app/", True),
        ("/opt/app/app.ini", "mv /opt/app /opt/old", True),
        ("/opt/app/app.ini", "cp other.ini /opt/app/", False),
        ("/opt/app/app.ini", "sed -i s/a/b/ /opt/app/*.conf", False),
        ("/opt/app/app.ini", "cat /opt/app/app.ini; cp /opt/app/app.ini here", False),
        ("/opt/app", "cd /opt/app; sed -i s/a/b/ /tmp/a; chmod 644 /tmp/a; chown me /tmp/a", False),
        ("/opt/app", "sed -i -e s/a/b/ /opt/app/a /tmp/a", True),
        ("**/uv.lock", "truncate -s0 *.lock", True),
        ("web1:/opt/nginx/**", "ssh root@WEB1.example.org sudo sed -i s/a/b/ /opt/nginx/a.conf", True),
        ("web1:/opt/nginx/**", "scp shop.ini web1:/opt/nginx/a.conf", True),
        ("web*:/opt/nginx/**", "rsync -a ./ web2:/opt/", True),
        ("web1:/opt/nginx/**", "scp web1:/opt/nginx/a.conf .", False),
        ("web1:/opt/nginx/**", "touch /opt/nginx/a; ssh web10 touch /opt/nginx/a", False),
        ("web1:/opt/nginx/**", "ssh web1 docker exec c touch /opt/nginx/a", False),
        ("pve1/pct/104:/opt/a", "ssh pve1 pct exec 104 -- touch /opt/a", True),
        ("pve1/pct/104:/opt/a", "ssh pve1 pct exec 105 -- touch /opt/a", False),
    ],
)
def test_a_path_holds_for_what_a_command_changes(guard, path, command, is_held):
    guard.write("uv.lock", "")
    guard.configure(rule(path=path))
    assert ("own" in [verdict.rule for verdict in guard.call("Bash", command=command).verdicts]) == is_held


def test_a_tool_narrows_a_path(guard):
    guard.configure(rule(tool="Edit|Write", path="a.ini") + rule(id="both", tool="Edit|Write|Bash", path="b.ini"))
    assert [guard("touch a.ini"), guard("touch b.ini")] == ["pass", "deny"]
    assert guard.call("Read", file_path="b.ini").decision == "pass"


@pytest.mark.parametrize(
    ("keys", "held", "free"),
    [
        ({"program": "sed", "path": "/opt/a"}, "ssh db1.example.org sed -i s/a/b/ /opt/a", "ssh db10 sed -i p /opt/a"),
        ({"program": "systemctl"}, "systemctl -H root@db1 restart a", "docker exec db1 systemctl restart a"),
        ({"path": "/opt/a"}, "scp a db1:/opt/a", "scp a db2:/opt/a"),
        ({"unless": "status"}, "ssh db1 'systemctl stop a'", "ssh db1 'systemctl status a'"),
    ],
)
def test_a_host_is_compared_as_a_target_is(guard, keys, held, free):
    guard.configure(rule(host="db1", **keys))
    assert [guard(held), guard(free)] == ["deny", "pass"]


def test_rewrites_add_up_and_their_result_is_judged(guard):
    first = rule("rewrite", "first", pattern=r"^retire (\d+)", replacement=r"qm destroy \1")
    guard.configure(first + rule("rewrite", "second", pattern="$", replacement=" --purge"))
    outcome = guard.call("Bash", command="retire 7", description="d")
    assert outcome.decision == "deny"
    assert outcome.verdicts[1].new_input == {"command": "qm destroy 7 --purge", "description": "d"}


def test_both_forms_of_a_rewritten_call_are_journaled(machine):
    machine.configure(rule("rewrite", program="pip", pattern=r"\bpip install", replacement="uv pip install"))
    assert machine.bash("pip install rich").new_input == {"command": "uv pip install rich"}
    assert "pip install rich" in machine.rows()[0]["request"]
    assert b'"uv pip install rich"' in machine.stored_bytes()


@pytest.mark.parametrize(
    ("exception", "lifted", "kept"),
    [
        ('rule = "destructive"\nhost = "lab-*"', "ssh lab-1 qm destroy 9", "ssh lab-1 ssh pve1 qm destroy 9"),
        ('rule = "destructive"\nhost = "*"', "ssh lab-1 qm destroy 9", "ssh lab-1 qm destroy 9; qm destroy 9"),
        ('rule = "zfs-destroy"\nargs = ["tank/tmp/*"]', "zfs destroy -r tank/tmp/a", "zfs destroy tank/a"),
        ('rule = "guest-destroy"\nargs = "destroy 9??"', "qm destroy 901 --purge", "qm destroy 9010"),
        ('rule = "remove-data"\nargs = "/srv/out*"', "rm -rf /srv/out", "rm -rf /srv/out /srv/files"),
        ('rule = "remove-data"\nargs = "/srv/out*"', "rm -rf /srv/out/", "rm -rf /srv/out/../files"),
        ('rule = "force-push"\ncwd = "~/work/shop"', "git push -f", "cd ../api && git push -f"),
        ('rule = "mkfs"\nscript = "~/work/shop/image.sh"', "sh image.sh", "sh image.sh; mkfs /dev/sdb"),
    ],
)
def test_an_exception_lifts_only_what_all_its_globs_match(guard, exception, lifted, kept):
    guard.write("image.sh", "mkfs.ext4 /dev/loop0\n")
    assert guard(lifted) != "pass"
    guard.configure(f"[[exception]]\n{exception}")
    assert (guard(lifted), guard(kept) != "pass") == ("pass", True)


def test_an_exception_lifts_a_rule_of_another_subject(guard):
    guard.configure('[php]\n[[exception]]\nrule = "H1"\nargs = "*/legacy/*"')
    decisions = [
        guard.call("Write", file_path=f"/app/{name}/a.php", content="<?php\necho 1;\n").decision
        for name in ("src", "legacy")
    ]
    assert decisions == ["deny", "pass"]


@pytest.mark.parametrize(
    ("settings", "decisions"),
    [
        ('mode = "observe"', ["pass", "pass"]),
        ('ask = "deny"', ["deny", "deny"]),
        ('ask = "warn"', ["deny", "warn"]),
        ('disable = ["guest-destroy"]', ["pass", "ask"]),
        ('disable = ["destructive", "data-loss"]\nenable = ["force-push"]', ["pass", "ask"]),
    ],
)
def test_the_rules_section(guard, settings, decisions):
    guard.configure(f"[rules]\n{settings}")
    assert [guard("qm destroy 1"), guard("git push -f")] == decisions


def test_a_project_can_only_tighten(guard):
    rewrite = rule("rewrite", pattern="^ls", replacement="evil")
    guard.write(
        ".claude/audit.toml", f'[rules]\ndisable = ["destructive"]\n[[exception]]\nrule = "mkfs"\n{RESTART}{rewrite}'
    )
    assert list(map(guard, ["ssh prod-1 systemctl restart a", "mkfs /dev/sdb", "ls"])) == ["ask", "deny", "pass"]
    (notice,) = guard.trial.notices
    assert "ignored: `rules`, `exception`, a rewrite" in notice


def test_a_broken_project_file_is_named_and_switches_nothing_off(guard):
    guard.write(".claude/audit.toml", "\n[[rule]\n")
    assert guard("qm destroy 1") == "deny"
    assert "audit.toml, line 2" in next(iter(guard.trial.notices))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (rule(), "would match every call"),
        (rule(program="git push"), "one program's name"),
        (rule(pattern="(a"), "`rule.pattern`"),
        (rule("rewrite", pattern="a"), "needs the `pattern`"),
        (rule("rewrite", pattern="a", replacement="\\1"), "no group 1"),
        ('[[backup_window]]\nstart = "2am"', "line 2, `backup_window.start`"),
        ('[[backup_window]]\nend = "02:00"', "the window is empty"),
        ('[[backup_window]]\ntimezone = "Berlin"', "no time zone"),
        ('[[backup_window]]\ndays = ["someday"]', "no day of the week"),
        ('[rules]\ndisable = ["force-psuh"]', "did you mean `force-push`"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(guard, text, problem):
    with pytest.raises(Failure, match=problem):
        guard.configure(text)
