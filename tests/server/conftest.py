import pytest


@pytest.fixture
def join(new_machine, database):
    """Makes another machine that uses the same server, without a journal."""

    def joined(url=None):
        other = new_machine()
        other.env["AUDIT_SERVER_URL"] = url or database.url
        return other

    return joined
