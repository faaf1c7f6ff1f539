import os
import re
import stat

import pytest

from audit.files.remote.shell import Shell
from tests.support.sshd import ON

both_tools = pytest.mark.parametrize("host", ["gnu", "busybox"], indirect=True)

EDITS = (
    "ssh web1 sed -i s/30/7/ app.conf",
    "ssh -o ConnectTimeout=5 web1 'cd conf.d && sed -i s/30/7/ *.conf'",
    "ssh web1 'rm ~/conf.d/*.conf'",
    "ssh web1 'rm -r {home}/conf.d link'",
    "ssh web1 'cat > link' < new.conf",
    "echo x | ssh web1 tee -a app.conf fresh.conf",
    "ssh web1 sh -s <<'END'\nmv app.conf old.conf\nchmod 600 old.conf\nEND",
    "ssh web1 'mkdir -p a/b && cp -r conf.d a/b/ && mv conf.d/deep deeper'",
    'ssh web1 \'for f in conf.d/*.conf; do mv "$f" "${{f%.conf}}.off"; done\'',
    "ssh web1 \"find conf.d -name '*.conf' | xargs -I@ rm @\"",
    "ssh web1 \"find conf.d -name 'c.*' -exec sed -i s/30/7/ {{}} +\"",
    "ssh web1 'grep -rl 30 conf.d/deep app.conf | xargs sed -i s/30/7/'",
    "ssh web1 'cd conf.d/deep && grep -rl -e 30 . | sort | xargs rm'",
    "ssh web1 'sed -i s/30/7/ $(grep -l 30 *.conf)'",
    "ssh web1 'find conf.d/deep -type f | xargs grep -l 30 | xargs sed -i s/30/7/'",
    "scp new.conf web1:app.conf",
    "scp -r site web1:",
    "sftp -q -b - web1 <<'END'\nls\nput new.conf {home}/app.conf\nput new.conf conf.d\nput new.conf\nEND",
    "rsync -aI --delete site/ web1:{home}/conf.d/",
)


def tree(host):
    def entry(path):
        status = path.lstat()
        content = path.read_bytes() if stat.S_ISREG(status.st_mode) else path.is_symlink() and os.readlink(path)
        return status.st_mode, status.st_uid, status.st_gid, content

    return {path: entry(path) for path in host.home.rglob("*")}


@pytest.fixture(autouse=True)
def without_questions(desk):
    desk.configure(f'{ON}[rules]\ndisable = ["data-loss"]\n')


@both_tools
def test_edits_are_taken_back(desk, host):
    if not os.geteuid():
        os.chown(host.home / "app.conf", 1234, 4321)
    before = tree(host)
    for command in EDITS:
        desk.prompt("edit")
        desk.shell(command.format(home=host.home))
        assert tree(host) != before, command
        assert "other machines" not in desk.audit("undo", "--yes").stdout, command
        assert tree(host) == before, command


@pytest.mark.parametrize(
    ("way", "machine", "taken"),
    [
        ("sudo -u bob", "web1", "sudo -n -u bob sh"),
        ("sudo pct exec 104 --", "web1/pct/104", "pct exec 104 -- sh"),
        ("docker exec -u 33 app", "web1/docker/app", "docker exec -i -u 33 app sh"),
        ("kubectl -n shop exec api -c php --", "web1/kubectl/shop/php@api", "kubectl exec -i -n shop -c php api -- sh"),
    ],
)
def test_the_hook_takes_the_way_of_the_command(desk, host, way, machine, taken):
    desk.shell(f"ssh web1 {way} sed -i s/30/7/ app.conf")
    assert taken in (host.root / "layers").read_text().splitlines()
    name = f"{machine}:{host.home}/app.conf"
    assert "+keep=7" in desk.audit("diff", name).stdout
    desk.audit("restore", name, "--version", 1)
    assert (host.home / "app.conf").read_text() == "keep=30\n"


def test_local_and_remote_files_go_back_together_and_later_work_stays(desk, host):
    path = host.home / "app.conf"
    desk.prompt("edit")
    desk.shell("echo x > new.conf; ssh web1 sed -i s/30/7/ app.conf")
    path.write_text("by hand")
    assert f"web1:{path}" in desk.failure("undo", "--yes")
    assert (desk.project / "new.conf").read_text() == "x\n"
    said = desk.audit("undo", "--yes", "--force").stderr
    assert (path.read_text(), (desk.project / "new.conf").read_text()) == ("keep=30\n", "keep=1\n")
    desk.audit("undo", "--yes", "--call", said.split("--call ")[1].split("`")[0])
    assert path.read_text() == "by hand"


def test_versions_name_their_machine(desk, host):
    path = host.home / "app.conf"
    desk.shell("ssh web1 sed -i s/30/7/ app.conf")
    assert [row["file_path"] for row in desk.json("history", f"root@web1:{path}")] == [f"web1:{path}"] * 2
    assert "no version" in desk.failure("history", path)
    assert f"web1:{path}" in desk.audit("show", desk.rows()[-1]["id"]).stdout
    desk.audit("restore", f"web1:{path}", "--version", 1, "--to", "copy.conf")
    assert (desk.project / "copy.conf").read_text() == "keep=30\n"


def test_the_server_gets_versions_but_no_secret_ones(desk, host):
    desk.env["AUDIT_SERVER_URL"] = f"sqlite:///{desk.root}/server.db"
    host.write(".env", "COLOUR=ultramarine\n")
    host.write("secrets/colour", "ultramarine too\n")
    desk.shell("ssh web1 'sed -i s/30/7/ app.conf; cp -r secrets kept; cp .env notes.txt; rm .env'")
    desk.audit("sync")
    assert "+keep=7" in desk.audit("diff", "--server", f"web1:{host.home}/app.conf").stdout
    assert len(desk.json("history", "--server", f"web1:{host.home}/notes.txt")) == 1
    assert b"ultramarine" not in b"".join(path.read_bytes() for path in desk.root.glob("server.db*"))


@both_tools
def test_many_and_large_files_within_the_limits(desk, host):
    desk.configure(f'{ON}[rules]\ndisable = ["data-loss"]\n[backup]\nmax_mb = 1\n')
    for number in range(35):
        host.write(f"many/{number}", f"{number}\n")
    host.write("many/binary", bytes(range(256)) * 1200)
    before = tree(host)
    host.write("many/huge", bytes(1_000_000))
    desk.shell("ssh web1 rm -r many")
    assert "too large" in desk.failure("undo", "--yes")
    assert tree(host) == before


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_new_owner_is_taken_back(desk, host):
    before = tree(host)
    desk.shell("ssh web1 chown -R 1234:4321 conf.d app.conf")
    assert "owner 0:0 became 1234:4321" in desk.audit("show", desk.rows()[-1]["id"]).stdout
    assert "other machines" not in desk.audit("undo", "--yes").stdout
    assert tree(host) == before


def test_a_host_that_is_slow_holds_up_no_other(desk, host, monkeypatch):
    monkeypatch.setattr("audit.files.remote.call_files._SECONDS", 6)
    monkeypatch.setattr("audit.files.remote.session._SPARED_SECONDS", 3)
    with open(host.root / "ssh_config", "a") as config:
        config.write("Host web2\nProxyCommand sleep 7\n")
    reply = desk.bash("for host in web2 web1; do ssh $host sed -i s/30/7/ app.conf; done")
    assert ("web2" in reply.to_user, "web1" in reply.to_user) == (True, False)
    assert len(desk.json("history", f"web1:{host.home}/app.conf")) == 1


@pytest.mark.parametrize(
    "command",
    [
        "ssh web1 'cd nope; sed -i s/30/7/ app.conf'",
        "rsync -a --remove-source-files web1:conf.d/ got/",
        "scp new.conf scp://web1/app.conf",
    ],
)
def test_less_obvious_changes_are_taken_back(desk, host, command):
    before = tree(host)
    desk.shell(command)
    assert tree(host) != before
    desk.audit("undo", "--yes")
    assert tree(host) == before


def test_files_go_back_together_and_one_that_fails_holds_up_no_other(desk, host, monkeypatch):
    for number in range(15):
        host.write(f"many/{number}", "30\n")
    desk.shell("ssh web1 'sed -i s/30/7/ many/*'")
    requests, exchange = [], Shell.exchange

    def without_a_place_for_one(shell, text, latest):
        requests.append(text)
        return exchange(shell, re.sub(r"/(\.audit-\w+\.tmp \S+/many/7 )", r"/gone/\1", text), latest)

    monkeypatch.setattr(Shell, "exchange", without_a_place_for_one)
    assert "1 path could not be put back" in desk.failure("undo", "--yes")
    assert [path.name for path in host.home.glob("many/*") if path.read_text() != "30\n"] == ["7"]
    assert len(requests) < 20


def test_a_hard_link_keeps_its_inode(desk, host):
    os.link(host.home / "app.conf", host.home / "twin")
    desk.shell("ssh web1 'echo x > app.conf'")
    desk.audit("undo", "--yes")
    assert (host.home / "twin").read_text() == "keep=30\n"


def test_undo_names_what_was_not_saved(desk, host):
    desk.prompt("edit")
    desk.call("Bash", {"command": "ssh db1 sed -i s/30/7/ /srv/app.conf"})
    assert "db1 is not among the `hosts` of [remote]" in desk.failure("undo", "--yes")
    desk.shell("ssh web1 'touch new; cp app.conf app.$(date +%s)'")
    said = desk.failure("undo", "--yes")
    assert "db1 is not among" in said
    assert "its words do not name" in said


def test_a_host_that_is_no_longer_listed_is_left_alone(desk, host):
    desk.prompt("edit")
    desk.shell("echo x > new.conf; ssh web1 sed -i s/30/7/ app.conf")
    desk.configure("")
    assert "[remote]" in desk.failure("undo", "--yes")
    desk.failure("undo", "--yes", "--force")
    assert ((host.home / "app.conf").read_text(), (desk.project / "new.conf").read_text()) == ("keep=7\n", "keep=1\n")
    desk.configure(ON)
    desk.audit("undo", "--yes")
    assert (host.home / "app.conf").read_text() == "keep=30\n"


def test_an_undo_and_a_restore_are_found_by_their_host(desk, host):
    desk.shell("ssh web1 sed -i s/30/7/ app.conf")
    desk.audit("undo", "--yes")
    desk.audit("restore", f"web1:{host.home}/app.conf", "--version", 2)
    ids = re.findall(r"(?:undo|restore)-\w{8}", desk.audit("log", "--target", "web1").stdout)
    assert [id.partition("-")[0] for id in ids] == ["undo", "restore"]
    assert f"web1:{host.home}/app.conf: version 2 to 3" in desk.audit("show", ids[0]).stdout
    assert ids[0] not in desk.audit("log", "--target", "db1").stdout


@both_tools
def test_two_names_of_one_host_are_one_file(desk, host):
    before = tree(host)
    desk.prompt("greet")
    desk.shell("ssh web1 'echo hello | tee motd app.conf'")
    desk.shell("ssh web1.example.org 'echo again | tee -a motd app.conf'")
    desk.audit("undo", "--yes")
    assert tree(host) == before
    assert "nothing is left" in desk.failure("undo", "--yes")


def test_a_host_that_is_down_is_no_later_work(desk, host):
    desk.prompt("edit")
    desk.shell("echo x > new.conf; ssh web1 sed -i s/30/7/ app.conf")
    desk.configure("")
    for options in ([], ["--force"]):
        said = desk.failure("undo", "--yes", *options)
        assert "web1 cannot be reached; run `audit undo --call 1`" in said
        assert not re.search("later work|CONFLICT", said)


@pytest.mark.parametrize(
    "command",
    ["ssh web1 'T=$(mktemp -p .); sed s/30/7/ app.conf > $T && mv $T app.conf'", "ssh web1 bash -s < fix.sh"],
)
def test_what_goes_back_is_not_listed_as_left(desk, host, command):
    desk.write("fix.sh", "#!/bin/sh\nsed -i s/30/7/ app.conf\n")
    before = tree(host)
    desk.shell(command)
    desk.project = desk.root
    assert "by hand" not in desk.audit("undo", "--yes", f"web1:{host.home}/app.conf").stdout
    assert tree(host) == before


def test_a_search_through_a_link_is_taken_back(desk, host):
    (host.home / "current").symlink_to("conf.d/deep")
    before = tree(host)
    desk.prompt("edit")
    desk.shell("ssh web1 \"grep -rl --include='*.conf' 30 current | grep -v old | xargs sed -i s/30/7/\"")
    assert tree(host) != before
    desk.audit("undo", "--yes")
    assert tree(host) == before


def test_the_call_says_what_is_not_saved(desk):
    for names in (
        "cat list",
        "grep -r 30 conf.d",
        "grep -Rl 30 conf.d",
        "grep -rl 30 conf.d | sed s/a/b/",
        "grep -l a b; pgrep c",
    ):
        assert "do not name" in desk.bash(f"ssh web1 '{names} | xargs sed -i s/30/7/'").to_user, names
    assert "do not name" in desk.bash("ssh web1 'a=$(cat list); b=$(grep -l 30 *); sed -i s/30/7/ $a'").to_user
    for orders in ("rm app.conf", "cd conf.d\nput new.conf", "put .env plain", "put *.conf"):
        assert "sftp" in desk.bash(f"sftp -b - web1 <<'END'\n{orders}\nEND").to_user
    assert not desk.bash("echo get app.conf | sftp -b - web1; ssh db1 uptime").to_user
    assert "[remote]" in desk.bash("ssh db1 touch x").to_user
    assert not desk.bash("scp new.conf db1:").to_user
    assert "[remote]" in desk.failure("history", "db1:/x")


def test_doctor_tries_the_hosts(desk, host):
    with open(host.root / "ssh_config", "a") as config:
        config.write("Host db1\nProxyCommand false\n")
    desk.configure('[remote]\nhosts = ["web*", "db1"]\n')
    desk.shell("ssh web1 touch new")
    said = desk.failure("doctor")
    assert "web1 answers" in said
    assert "nothing can be saved on db1" in said
