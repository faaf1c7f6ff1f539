import pytest

from tests.support.code import Shop
from tests.support.tools import program


@pytest.fixture
def shop(tmp_path):
    program("php")
    return Shop(tmp_path / "shop")
