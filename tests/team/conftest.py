import pytest

from tests.support.servers import enroll


@pytest.fixture
def enrolled(new_machine, machine, database):
    """Makes installed machines with accounts of their own. `machine` is the administrator's."""
    machine.env["AUDIT_SERVER_URL"] = database.administrator()

    def make(name):
        other = new_machine().install()
        other.env["AUDIT_SERVER_URL"] = enroll(machine, f"{database.name}-{name}")
        return other

    return make
