"""A round does all that it can, and root's job runs only so many at once."""

import pwd
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from audit.app import system_job
from storage.errors import Failure


def fail(words):
    def failing(*_, **__):
        raise Failure(words)

    return failing


def account(number, home):
    return pwd.struct_passwd((f"user{number}", "x", 61000 + number, 61000, "", str(home), "/bin/sh"))


@pytest.fixture
def job(monkeypatch, tmp_path):
    """Replaces parts of the job. It touches nothing of this machine's."""

    def replace(**parts):
        for name, part in parts.items():
            monkeypatch.setattr(system_job, name, part)

    replace(load_policy=lambda: SimpleNamespace(server=None), machines_variables=dict)
    replace(machine=SimpleNamespace(is_env_file_exposed=bool, is_installed=lambda: True))
    return replace


def test_a_failed_duty_holds_up_no_other_and_each_is_named(job, tmp_path):
    pruned = []
    job(
        job_failures=SimpleNamespace(noted=nullcontext),
        accounts=SimpleNamespace(become=id),
        machines_address=lambda _: "address",
        connected=lambda *_: nullcontext("server"),
        schema=SimpleNamespace(upgrade=id),
        sync=SimpleNamespace(take_stock=fail("import"), ship=fail("shipping")),
        _alert=fail("alerts"),
        prune=SimpleNamespace(prune_by_policy=lambda _, server: pruned.append(server)),
    )
    with pytest.raises(Failure, match=r"^import; also, alerts; also, shipping$"):
        system_job._round(account(1, tmp_path), is_full=True, at_once=True)
    assert pruned == ["server"]


def test_the_watcher_starts_a_few_rounds_at_once_and_serves_all(job, tmp_path):
    everyone, started, widths = [account(number, tmp_path) for number in range(20)], [], []

    def start(each, _):
        started.append(each)
        return len(started)

    def ended(running):
        widths.append(len(running))
        return [(running.pop(pid).account, 0) for pid in list(running)]

    job(accounts=SimpleNamespace(with_journals=lambda: everyone, start=start), _ended=ended, POLL_SECONDS=0)
    job(machine=SimpleNamespace(is_installed=lambda: len(widths) < 4))
    system_job._Watcher(-1).run()
    assert (widths, started) == ([0, 8, 8, 4], everyone)
