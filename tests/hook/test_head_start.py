"""The worker flushes the drive while a hook's Python starts. No hook depends on that."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from audit.model.assistant import HEAD_START_OPTION
from tests.support.faults import children_of
from tests.support.waiting import eventually


def first_module(machine):
    return next(machine.home.bytecode.rglob("encodings/__init__*.pyc"), None)


def watches(worker):
    descriptors = (file for child in children_of(worker) for file in Path(f"/proc/{child}/fdinfo").iterdir())
    return subprocess.run(["cat", *descriptors], capture_output=True, text=True, check=False).stdout


@pytest.fixture
def watched(machine):
    worker = machine.worker()
    assert eventually(lambda: first_module(machine))
    assert eventually(lambda: f"ino:{first_module(machine).stat().st_ino:x} " in watches(worker))
    return machine


def test_a_hook_loads_the_watched_file_and_compiles_nothing(watched):
    python, *arguments = watched.hook_argv("Stop")
    payload = json.dumps(watched.payload("Stop"))
    done = subprocess.run(
        [python, "-v", *arguments], input=payload, env=watched.env, capture_output=True, text=True, check=True
    )
    loaded = [line for line in done.stderr.splitlines() if line.startswith("# code object from")]
    assert str(first_module(watched)) in loaded[0]
    assert [line for line in loaded if str(watched.home.bytecode) not in line] == []


def test_the_bytecode_is_private(watched):
    assert not [path for path in watched.home.bytecode.rglob("*") if path.stat().st_mode & 0o077]


def test_a_hook_needs_no_bytecode_and_writes_none(watched):
    shutil.rmtree(watched.home.bytecode)
    watched.bash("ls")
    assert watched.statuses() == ["pending"]
    assert not watched.home.bytecode.exists()


def test_install_mends_damaged_bytecode(watched):
    watched.close()
    first_module(watched).write_bytes(first_module(watched).read_bytes()[:100])
    assert "run `audit install`" in watched.failure("doctor")
    watched.install().bash("ls")
    assert watched.statuses() == ["pending"]


def test_hooks_that_are_registered_without_it_are_in_order(machine):
    settings = json.loads(machine.settings.read_text())
    for groups in settings["hooks"].values():
        handler = groups[0]["hooks"][0]
        handler["args"] = [word for word in handler["args"] if not word.startswith(HEAD_START_OPTION)]
    machine.settings.write_text(json.dumps(settings))
    assert "a call through the registered command reached the journal" in machine.audit("doctor").stdout
