"""Why the latest round of root's job failed for each account. The job may have no terminal to say it to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from audit.app import accounts
from audit.app.accounts import Account
from audit.system import machine
from audit.system.text_files import read_text
from storage.disk import open_private

_FOLDER = machine.STATE / "failures"


@contextmanager
def noted(account: Account) -> Iterator[None]:
    """To be entered with root's rights."""
    _FOLDER.mkdir(0o700, exist_ok=True)
    with open(_FOLDER / str(account.pw_uid), "a", encoding="utf-8", opener=open_private) as file:
        try:
            yield
        except Exception as error:
            os.ftruncate(file.fileno(), 0)
            file.write(accounts.words_for(error))
            raise
        os.ftruncate(file.fileno(), 0)


def latest() -> dict[str, list[str]]:
    """Each failure, with the names of the accounts that it has struck."""
    struck: dict[str, list[str]] = {}
    for account in accounts.with_journals():
        if said := read_text(str(_FOLDER / str(account.pw_uid))):
            struck.setdefault(said, []).append(account.pw_name)
    return struck
