"""The machine's accounts, and doing something with just the rights of one."""

import os
import pwd
import sys
from contextlib import closing, suppress

from audit.app import oversight
from audit.system import machine
from audit.system.home import Home
from storage import schema
from storage.errors import Failure
from storage.event import login
from storage.journal import Journal

Account = pwd.struct_passwd


def prepare(home: Home) -> None:
    """This account's journal under a system install."""
    home.make_private()
    with closing(Journal(home.journal)) as journal:
        schema.create(journal)
    oversight.note_install(home, "system")
    announce()


def announce() -> None:
    with suppress(OSError):
        if not any(owner == os.getuid() for owner in _arrivals()):
            (machine.ARRIVALS / f"{os.getuid()}-{os.urandom(4).hex()}").touch(0o600, exist_ok=False)


def with_journals() -> list[Account]:
    """One for each home. Root may be unable to look into a home on a network, so an account's own word counts too."""
    announced = set(_arrivals())
    accounts = {account.pw_uid: account for account in reversed(pwd.getpwall())}
    for uid in announced - accounts.keys():
        with suppress(KeyError):
            accounts[uid] = pwd.getpwuid(uid)
    return [accounts[uid] for uid in sorted(accounts) if _has_journal(accounts[uid], uid in announced)]


def become(account: Account) -> None:
    """For good. The kernel then keeps the account out of this process's memory, as long as it starts no program."""
    if os.getuid() != account.pw_uid:
        os.initgroups(account.pw_name, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
    _forbid_tracing()
    os.environ.clear()
    os.environ.update(HOME=account.pw_dir, PATH=os.defpath)
    os.chdir("/")
    os.umask(0o077)
    login.cache_clear()


def say(account: Account, words: str) -> None:
    print(f"audit: {account.pw_name}: {words}", file=sys.stderr, flush=True)


def words_for(error: Exception) -> str:
    said = str(error) if isinstance(error, Failure | OSError) else type(error).__name__
    return "".join(filter(str.isprintable, said))


def _forbid_tracing() -> None:
    """Whatever `fs.suid_dumpable` says."""
    if sys.platform == "linux":
        import ctypes

        set_dumpable = 4
        ctypes.CDLL(None).prctl(set_dumpable, 0, 0, 0, 0)


def _has_journal(account: Account, is_announced: bool) -> bool:
    try:
        return Home.of_account(account.pw_dir).journal.lstat().st_uid == account.pw_uid
    except PermissionError:
        return is_announced
    except OSError:
        return False


def _arrivals() -> list[int]:
    owners = []
    with suppress(OSError):
        for entry in os.scandir(machine.ARRIVALS):
            with suppress(OSError):
                owners.append(entry.stat(follow_symlinks=False).st_uid)
    return owners
