"""Whatever a command holds, the hook runs none of it. The code in these names would only create the file `ran`."""

import os
import re
import shlex
import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from audit.config.remote import RemoteSettings
from audit.files.place import HERE
from audit.files.remote.changes import changes_in
from audit.files.remote.hops import words_to_a_shell
from audit.files.remote.machines import Machines
from audit.files.saving import read as read_file
from audit.files.states import look
from audit.shell.reader import read
from storage.route import Hop

PIECES = [*"'\"\\\n *?[]-;|&#%$~!{}é\udcff\x81a.", "$(>ran)", "`>ran`", ";>ran;", "';>ran;'", "\n>ran\n", "%s", "\\c"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
names = texts.filter(lambda name: name not in (".", ".."))
both_tools = pytest.mark.parametrize("host", ["gnu", "busybox"], indirect=True)


@both_tools
@settings(max_examples=25)
@given(folder=names, name=names, data=st.binary(max_size=50))
@example(folder="-", name="a\n", data=b"-%s\\\0'\n")
def test_any_name_is_the_same_file_here_and_there(desk, host, folder, name, data):
    machines = Machines(desk.home, RemoteSettings(("web1",)), desk.env)
    place, root = machines.at((Hop("ssh", "web1"),)), f"{host.home}/hostile"
    path, link = f"{root}/{folder}/{name}", f"{root}/{folder}/link"
    place.makedirs(os.path.dirname(path))
    place.replace(path, data, 0o640, None)
    place.symlink(os.fsencode(name), link)
    for each in (path, link, f"{path}/below", f"{root}/{name}x"):
        (there, content), (here, expected) = (read_file(each, look(each, at), 99, at) for at in (place, HERE))
        assert (there.kind, there.mode, there.uid, content) == (here.kind, here.mode, here.uid, expected)
    assert (place.realpath(link), place.read(path, 99)[1]) == (path, data)
    assert sorted(place.listdir(os.path.dirname(path))) == sorted([name, "link"])
    assert place.glob("[!l]*", os.path.dirname(path)) == HERE.glob("[!l]*", os.path.dirname(path))
    machines.close()
    assert not list(host.root.rglob("ran"))
    shutil.rmtree(root)


@both_tools
@settings(max_examples=25)
@given(text=texts.filter(lambda text: "\udcff" not in text))
def test_the_hook_before_a_call_changes_nothing(desk, host, text):
    before, quoted = sorted(host.home.rglob("*")), shlex.quote(text)
    desk.bash(f"ssh web1 {shlex.quote(f'cd {quoted}; touch ~/{quoted}; cp {quoted}* ~/{quoted}/* {quoted}')}")
    desk.bash(f"ssh web1 {shlex.quote(f'tee {text}')}; scp new.conf web1:{quoted}")
    assert sorted(host.home.rglob("*")) == before
    assert not list(desk.root.rglob("ran"))


@given(text=texts)
@example(text="-oProxyCommand=x")
def test_a_route_holds_only_plain_names(text):
    word = shlex.quote(text)
    layers = (f"sudo -u {word}", f"pct exec {word} --", f"docker exec {word}", f"kubectl exec -n {word} a --")
    lines = [f"ssh web1 {shlex.quote(f'{layer} touch /x')}" for layer in layers]
    lines += [f"ssh {way} touch /x" for way in (f"web{word}", f"{word}@web1", f"-l {word} web1", f"-p {word} web1")]
    for line in [*lines, f"scp a {word}@web1:/x", f"rsync -e {shlex.quote(f'ssh -l {word}')} a web1:/x"]:
        for route in filter(None, (change.route for change in changes_in(read(line, "/", {}), line))):
            taken = [route[0].target, route[0].user, route[0].port]
            assert all(re.fullmatch(r"[\w.:/@-]*", each, re.ASCII) for each in taken + words_to_a_shell(route))
            assert not any(each.startswith("-") for each in taken)


@pytest.mark.parametrize(
    "way",
    [
        "ssh -o ProxyCommand='touch ran' web1",
        "ssh -oHostName=db1 web1",
        "ssh -F config web1",
        "sudo ssh web1",
        "ssh web1 ssh web2",
        "ssh web1 docker -H tcp://db1 exec app",
        "ssh web1 chroot /mnt",
    ],
)
def test_a_way_that_may_lead_elsewhere_is_not_followed(desk, host, way):
    assert "nothing was saved on web1" in desk.bash(f"{way} touch /srv/x").to_user
    assert not host.count("Connection from")
