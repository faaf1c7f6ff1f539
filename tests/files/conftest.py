from contextlib import closing

import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(tmp_path):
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
