"""Which commands an undo may leave out of its plan. None of them is run."""

import pytest

from audit.files.remote.refusals import never_connected
from audit.files.unknown import unknown_in
from audit.shell.reader import read

LOOKING = """
nginx -t; sudo systemctl status nginx; systemctl is-active x; systemctl list-units --failed; systemctl --failed
apt list --upgradable; docker ps -a; docker compose -f x.yml logs; qm list; pct list; zfs list; zpool status; ip a
ip -br route show; crontab -l; sshd -t; iptables -L INPUT -nv; kubectl -n shop get pods; dpkg -l x; sysctl -n a.b
mysql -e 'show tables; select 1'; service x status; dmesg -T; make -n test; audit undo --dry-run; php --version"""
ACTING = """
nginx; nginx -s reload; nginx -t -s stop; systemctl restart status; systemctl set-default x; apt install list
docker stop ps; docker compose up; qm set 1; zfs set a=b list; ip a add 10.0.0.1 dev x; ip l s x up; crontab x
iptables -L -Z; sysctl a.b=1; mysql -e 'select 1; update t set a=1'; mysql; mysql -e 'select 1 into outfile "x"'
helm install x y --version 1; audit restore x --version 1; dmesg -C; mount -a; make; openssl x509 -in a -out b"""
REFUSED = "Exit code 255\nssh: connect to host 127.0.0.1 port 22: Connection refused"


def test_what_only_looks_is_understood():
    assert list(map(str, unknown_in(read(LOOKING, "/nowhere", {})))) == []


def test_what_resembles_it_is_not():
    reading = read(ACTING, "/nowhere", {})
    assert list(map(str, unknown_in(reading))) == list(map(str, reading.commands))


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("ssh a reload", REFUSED, True),
        ("ssh a reload; ssh b reload", REFUSED, False),
        ("ssh a 'reload; ssh b reload'", REFUSED, False),
        ("ssh a 'reload; ./backup'", REFUSED, False),
        ("ssh a 'reload; git pull'", f"{REFUSED}\nfatal: Could not read from remote repository.", False),
        ("ssh a reload", "Exit code 1", False),
    ],
)
def test_which_calls_never_reached_their_host(line, output, expected):
    assert never_connected(read(line, "/nowhere", {}), output) == expected
