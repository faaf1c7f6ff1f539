from contextlib import closing

import pytest

from tests.support.desk import Desk

_TIME_LIMITS = (
    "moments.WAIT_SECONDS",
    "moments._EDIT_SECONDS",
    "moments._INLINE_SECONDS",
    "listers._SECONDS",
    "call_files._STORE_PATIENCE",
)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Its hooks have the time that a slow machine needs."""
    for name in _TIME_LIMITS:
        monkeypatch.setattr(f"audit.files.{name}", 60)
    with closing(Desk(tmp_path / "desk")) as desk:
        yield desk


@pytest.fixture
def project(desk):
    """A desk with a few files, and a prompt under way."""
    for name in ("a.txt", "b.txt", "src/run.sh", "src/deep/c.txt", "lib/deep/c.txt"):
        desk.write(name, f"alpha {name}\n")
    desk.run("chmod 755 src/run.sh; mkdir -m 700 src/empty; ln -s a.txt link")
    desk.prompt("change things")
    return desk
