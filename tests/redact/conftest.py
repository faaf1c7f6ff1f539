from contextlib import closing

import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path / "desk")) as desk:
        yield desk
