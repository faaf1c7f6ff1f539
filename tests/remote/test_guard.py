import errno

from audit.files import call_files
from audit.files.remote import around_call
from tests.support.sshd import ON


def test_only_a_removal_that_can_be_taken_back_passes(desk, host):
    host.write("shop.sql", "INSERT 1;")
    host.write("repo/.git/HEAD", "ref")
    host.write("app/node_modules/a.js", "")
    host.write("media/film", bytes(2000))
    desk.configure(f"{ON}[backup]\nmax_mb = 0.001\n")
    expected = {
        "ssh web1 rm -r conf.d": "pass",
        "ssh web1 sudo rm -r conf.d app": "pass",
        "ssh web1 rm shop.sql": "pass",
        "ssh web1 rm -r conf.d media": "ask",
        "ssh web1 rm -r repo": "ask",
        "ssh web1 'mv media conf.d; rm -r conf.d'": "ask",
        "ssh web1 'rm -r conf.d/$(date +%F)'": "ask",
        "ssh web1 rm .ssh/authorized_keys": "ask",
        "ssh -J gate web1 rm -r conf.d": "ask",
        "ssh web1 'cd conf.d && rm -r deep'": "pass",
        "ssh web1 'cd conf.d; rm -r deep'": "pass",
        "ssh web1 'cd nope; rm -r conf.d'": "ask",
        "ssh web1 'false && cd app; rm -r conf.d'": "ask",
        "ssh web1 'bash -O dotglob -c \"rm -r conf.d/*\"'": "ask",
        "ssh web1 'find -L conf.d -type f -delete'": "ask",
        "ssh db1 rm -r conf.d": "ask",
    }
    assert {command: desk.bash(command).decision for command in expected} == expected


def test_it_asks_where_the_host_is_down(desk, host):
    host.close()
    assert desk.bash("ssh web1 rm -r conf.d").decision == "ask"


def test_it_asks_where_the_copy_does_not_reach_the_disk(desk, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(call_files.Store, "put", refuse)
    assert desk.bash("ssh web1 rm -r conf.d").decision == "ask"


def test_no_copy_of_a_running_store_drops_the_question(desk, monkeypatch):
    monkeypatch.setattr(around_call, "can_take_back", lambda *_: True)
    expected = {"/var/lib/redis": "ask", "/var/lib/kafka/*": "ask", "/var/vmail/ada": "ask", "/opt/crm/conf.d": "pass"}
    assert {path: desk.bash(f"ssh web1 'rm -r {path}'").decision for path in expected} == expected


def test_replay_says_why_it_asks_where_the_hook_did_not(desk, host):
    desk.shell("ssh web1 rm -r conf.d")
    assert "counts no remote file as saved" in desk.audit("replay").stderr
