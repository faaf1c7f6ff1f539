from contextlib import closing

import pytest

from tests.support.inline import InlineMachine


class Desk(InlineMachine):
    def enable(self, *names):
        self.configure(f"[rules]\nenable = {list(names)}\n")

    def shell(self, command, output="", **options):
        return self.call("Bash", {"command": command}, {"stdout": output}, **options)


@pytest.fixture
def new_desk(tmp_path_factory):
    return lambda: closing(Desk(tmp_path_factory.mktemp("desk")))


@pytest.fixture
def desk(new_desk):
    with new_desk() as desk:
        yield desk
