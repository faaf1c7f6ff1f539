import gc
import sqlite3
import tempfile
from contextlib import ExitStack, closing

import pytest
from hypothesis import HealthCheck, settings

from tests.support.machine import Machine
from tests.support.servers import Database, Server, SqliteDatabase

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
Machine.is_unhurried = True


def pytest_report_header():
    return f"SQLite {sqlite3.sqlite_version}"


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test can reach the real home, journal, server or Claude Code folder."""
    for name in ("HOME", "AUDIT_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path / f"scratch-{name.lower()}"))
    for name in ("AUDIT_SERVER_URL", "CLAUDE_DB_HOST", "CLAUDE_PROJECT_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="module")
def collected_garbage():
    """A command that runs in this process freezes all objects, whose open files would pile up."""
    yield
    gc.unfreeze()
    gc.collect()


@pytest.fixture
def new_machine(tmp_path):
    """Makes machines on which `audit install` has not run yet."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Machine(tempfile.mkdtemp(dir=tmp_path), **options)))


@pytest.fixture
def machine(new_machine):
    return new_machine().install()


@pytest.fixture(scope="session")
def servers():
    """Gives the running server of a kind, and starts it on first use."""
    running = {}
    with ExitStack() as stack:

        def server(kind):
            if kind not in running:
                running[kind] = Server(kind, stack.enter_context(tempfile.TemporaryDirectory()))
                stack.callback(running[kind].kill)
            return running[kind]

        yield server


@pytest.fixture(params=["sqlite", "mariadb", "mysql"])
def database(request, servers, machine, tmp_path):
    """An empty database of each kind, which `machine` ships to. Parametrize it indirectly for fewer kinds."""
    fresh = SqliteDatabase(tmp_path / "server.db") if request.param == "sqlite" else Database(servers(request.param))
    machine.env["AUDIT_SERVER_URL"] = fresh.url
    return fresh
