"""The built package is the product: installed outside the checkout, upgraded under load, and removed."""

import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.support.reckoning import found, journals_flaws
from tests.support.sessions import Sessions
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
INSTALLER_ENV = dict(os.environ)  # as it is before a test moves HOME, and with it uv's cache


def run(*argv, **env):
    done = subprocess.run(argv, capture_output=True, text=True, env=INSTALLER_ENV | env)
    assert done.returncode == 0, done.stderr


def uv(*arguments, **env):
    run(UV, "--quiet", *arguments, **env)


def assert_serves_its_pages(machine):
    machine.prompt("a needle")
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with machine.start("ui", "--no-open", "--port", 0) as server:
        try:
            page = browser.open(server.stdout.readline().strip()).read().decode()
        finally:
            server.terminate()
    assert all(part in page for part in ("a needle", "<style", "<script"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def venv(wheel, tmp_path):
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    uv("pip", "install", "--python", tmp_path / "venv", wheel)
    return tmp_path / "venv"


@pytest.fixture
def installed(venv, new_machine):
    return new_machine(command=venv / "bin/audit").install()


def test_the_wheel_does_the_main_job(installed):
    installed.env["AUDIT_SERVER_URL"] = f"sqlite:///{installed.root}/server.db"
    installed.prompt("hello")
    assert installed.write_by_tool("a.txt", "one").body == {}
    assert installed.bash("zpool destroy tank").decision == "deny"
    for command in (["sync"], ["verify", "--server"], ["doctor"], ["check", "--self-test"], ["query", "last-calls"]):
        installed.audit(*command)
    installed.audit("report", "--html", "report.html")
    assert installed.json("report", "--by", "tool")["totals"]["calls"] == 2


def test_the_wheel_serves_its_pages(installed):
    assert_serves_its_pages(installed)


def test_an_upgrade_under_load_replaces_the_worker_and_loses_nothing(installed, venv, wheel):
    old = installed.worker()
    with Sessions(installed, 3).running() as sessions:
        sessions.wait_for_answers(10)
        uv("pip", "install", "--python", venv, "--reinstall", "--link-mode", "copy", wheel)
        sessions.wait_for_answers(10)
    assert found(journals_flaws(sessions)) == {}
    assert installed.worker() not in (None, old)


@pytest.mark.parametrize("part", ["zstandard", "zstandard/__init__.py"])
def test_a_hook_waits_for_a_library_that_is_being_replaced(installed, venv, part):
    packages = next(venv.glob("lib/*/site-packages"))
    aside = (packages / part).rename(packages / "aside")
    installed.write("a.txt", "one")
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(installed.write_by_tool, "a.txt", "two")
        assert eventually(installed.home.worker_pid.exists)
        time.sleep(0.3)
        aside.rename(packages / part)
        assert reply.result().body == {}
    assert len(installed.sql("SELECT * FROM file_backup_history")) == 2


def test_a_tool_from_a_git_url_is_upgraded_and_its_hooks_go_on(new_machine, tmp_path):
    source, places = tmp_path / "source", {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path)}
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "docs", "tests"))
    git = ["git", "-C", source, "-c", "user.name=dev", "-c", "user.email=dev@example.org", "-c", "commit.gpgsign=no"]
    for arguments in ("init", "add --all", "commit --message first"):
        run(*git, *arguments.split())
    uv("tool", "install", "--python", sys.executable, f"git+{source.as_uri()}", **places)
    machine = new_machine(command=tmp_path / "audit").install()
    old = machine.worker()

    project = source / "pyproject.toml"
    project.write_text(re.sub(r'(?m)^version = ".*"', 'version = "99.0"', project.read_text()))
    run(*git, "commit", "--all", "--message", "second")
    uv("tool", "upgrade", "hook-audit", **places)

    assert machine.audit("--version").stdout == "hook-audit 99.0\n"
    assert machine.bash("zpool destroy tank").decision == "deny"
    assert machine.worker() not in (None, old)
    machine.audit("doctor")
    assert_serves_its_pages(machine)


def test_a_removed_package_blocks_nothing_and_says_so(installed, venv):
    installed.worker()
    shutil.rmtree(venv)
    for _ in range(2):
        reply = installed.bash("ls")
        assert reply.decision == "pass"
        assert "nothing is recorded" in reply.to_user
