"""Every command that is run here names only files in the scratch home folder of the test's own sshd."""

from contextlib import closing

import pytest

from audit.files.remote import call_files, connection, session
from tests.support.desk import Desk
from tests.support.sshd import Host


@pytest.fixture
def host(request, tmp_path):
    """Parametrize it indirectly for BusyBox."""
    with closing(Host(tmp_path / "web1", getattr(request, "param", "gnu"))) as web1:
        for name in ("app.conf", "conf.d/a b.conf", "conf.d/deep/c.conf"):
            web1.write(name, "keep=30\n")
        (web1.home / "app.conf").chmod(0o640)
        (web1.home / "link").symlink_to("app.conf")
        yield web1


@pytest.fixture
def desk(host, tmp_path, monkeypatch):
    monkeypatch.setattr(call_files, "_SECONDS", 60)  # only a test of a slow host depends on the speed of this machine
    with closing(host.serve(Desk(tmp_path / "desk"))) as desk:
        desk.write("new.conf", "keep=1\n")
        desk.write("site/deep/c.conf", "keep=2\n")
        yield desk
    session._waiting.clear()
    connection._held_lifelines.clear()
