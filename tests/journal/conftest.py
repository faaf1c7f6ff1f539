from contextlib import closing

import pytest

from tests.support.inline import InlineMachine


@pytest.fixture
def recording(tmp_path_factory):
    """Opens a fresh machine, as often as a property needs one."""
    return lambda: closing(InlineMachine(tmp_path_factory.mktemp("recording")))
