"""No worker answered: start one for the next call, and do this call's work here."""

from contextlib import closing, suppress
from pathlib import Path

from audit.app.rulebook import RULEBOOK
from audit.hook import control, launcher
from audit.hook.pipeline import handle
from audit.hook.request import Request
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure
from storage.journal import Journal


def answer_without_worker(data_folder: str, config_folder: str, request: list[bytes | bytearray], reason: str) -> bytes:
    home = Home(Path(data_folder), Path(config_folder))
    if machine.is_installed():
        _welcome(home)
    if reason == launcher.SILENT:
        with suppress(Failure, OSError):
            control.stop(home, grace=0)
    started = control.start(home)
    if reason == launcher.ABSENT and not started:  # another hook was first, and its worker is on the way
        answer = launcher.ask(data_folder, request)
        if isinstance(answer, bytes):
            return answer
    answer = _work(home, request)
    if not started:
        control.start(home)
    return answer


def _welcome(home: Home) -> None:
    """Under a system install, an account's first call makes its journal. The call is judged whatever comes of that."""
    from audit.app import accounts

    with suppress(Failure, OSError):
        if not home.worker_pid.exists():
            accounts.prepare(home)
    accounts.announce()


def _work(home: Home, request: list[bytes | bytearray]) -> bytes:
    answers: list[bytes] = []
    with closing(Journal(home.journal)) as journal:
        handle(Request.decode(b"".join(request)), home, journal, RULEBOOK, answers.append, allow_seconds=lambda _: None)
    return answers[0]
