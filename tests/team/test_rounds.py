"""A round does all that it can, and root's job runs only so many at once."""

import pwd
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from audit.app import account_children, system_job, system_round
from storage.errors import Failure


def fail(words):
    def failing(*_, **__):
        raise Failure(words)

    return failing


def account(number, home):
    return pwd.struct_passwd((f"user{number}", "x", 61000 + number, 61000, "", str(home), "/bin/sh"))


@pytest.fixture
def replace(monkeypatch):
    """Replaces parts of a module of the job, so that it touches nothing of this machine's."""

    def parts_of(module, **parts):
        for name, part in parts.items():
            monkeypatch.setattr(module, name, part)

    return parts_of


def test_a_failed_duty_holds_up_no_other_and_each_is_named(replace, tmp_path):
    pruned = []
    replace(
        system_round,
        load_policy=lambda: SimpleNamespace(server=None),
        machines_variables=dict,
        machine=SimpleNamespace(is_env_file_exposed=bool),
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
        system_round.run_round(account(1, tmp_path), is_full=True, at_once=True)
    assert pruned == ["server"]


def test_the_watcher_starts_a_few_rounds_at_once_and_serves_all(replace, tmp_path):
    everyone, started, widths = [account(number, tmp_path) for number in range(20)], [], []

    def fork(each, _):
        started.append(each)
        return len(started)

    class AllEndAtOnce(account_children.Children):
        def ended(self):
            widths.append(len(self.accounts))
            return [(self._running.pop(pid).account, 0) for pid in list(self._running)]

    replace(account_children, _fork=fork)
    replace(
        system_job,
        load_policy=dict,
        accounts=SimpleNamespace(with_journals=lambda: everyone),
        machine=SimpleNamespace(is_installed=lambda: len(widths) < 4),
        Children=AllEndAtOnce,
        POLL_SECONDS=0,
    )
    system_job._Watcher(-1).run()
    assert (widths, started) == ([0, 8, 8, 4], everyone)
