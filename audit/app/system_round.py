"""One round of root's job, for one account.

Root itself opens no file of a user. Each round is a child that connects with root's credentials, and then gives up
root's rights before it touches the journal. It starts no program, so the credentials never leave its memory.
"""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from audit.app import accounts, job_failures, notify, opening, oversight, prune, sync
from audit.app.accounts import Account
from audit.app.duties import independent
from audit.config.loading import FORMER_POLICY, load_policy
from audit.config.server_address import machines_address, machines_variables
from audit.files.mirror.shelf import Shelf
from audit.hook import control
from audit.system import machine
from audit.system.home import Home
from storage.errors import Failure
from storage.server import schema
from storage.server.connection import connected

DONE, AGAIN = 0, 2  # exit codes


def is_live() -> bool:
    return load_policy().server.live is not False


def run_round(account: Account, *, is_full: bool, at_once: bool, is_last: bool = False) -> int:
    """A server that is down holds up no alert, nor the other way round, and a failed import neither."""
    home, server, is_done = Home.of_account(account.pw_dir), None, False
    with job_failures.noted(account), ExitStack() as stack, independent() as duty:
        if machine.is_env_file_exposed():
            machine.ENV_FILE.chmod(0o600)
        variables, has_server = machines_variables(), True
        with duty():
            address = machines_address(load_policy().server)
            has_server = address is not None
            if address and (is_full or is_last or is_live()):
                connection = stack.enter_context(connected(address, "write"))
                schema.upgrade(connection)
                server = connection
        accounts.become(account)
        with duty():
            _take_stock(home, is_full, is_last)
        with duty():
            is_done = _alert(home, variables, at_once)
        with duty():
            if server and (notice := sync.ship(home, server)):
                accounts.say(account, notice)
        with duty():
            if is_full and (server or not has_server):
                prune.prune_by_policy(home, server)
    return DONE if is_done else AGAIN


def _alert(home: Home, variables: Mapping[str, str | None], at_once: bool) -> bool:
    """Root's journal speaks for the machine, so that what befalls every account is told once."""
    is_root = not os.geteuid()
    if is_root and FORMER_POLICY.exists():
        with suppress(Failure):  # it may have been taken out for being dead
            notify.deliver(home, notify.former_channels(variables), at_once=True)
        FORMER_POLICY.unlink(missing_ok=True)
    try:
        is_done = notify.deliver(home, notify.policys_channels(variables), at_once=at_once, for_machine=is_root)
    except Failure:
        oversight.note_delivery(home, is_stuck=True)
        raise
    if is_done:
        oversight.note_delivery(home, is_stuck=False)
    return is_done


def _take_stock(home: Home, is_full: bool, is_last: bool) -> None:
    if is_last:
        control.stop(home)
        Shelf(home).clear()
        oversight.note_uninstall(home)
    elif is_full:
        sync.take_stock(home)
    else:
        with opening.writing(home) as journal:
            oversight.note_changes(home, journal)
