"""What `doctor` says of the hosts whose files are to be saved."""

import glob
import os
import time
from contextlib import closing, suppress
from functools import partial

from audit.config.loading import load_anyhow
from audit.config.remote import RemoteSettings
from audit.model.assistant import Findings, Level
from audit.system.home import Home
from storage.errors import Failure
from storage.reader import Reader
from storage.reads.files import recent_routes
from storage.route import Hop, machine_of

_SECONDS, _HOSTS_AT_ONCE = 5, 32


def examine_hosts(home: Home) -> Findings:
    """A glob is tried by the hosts that it has matched lately."""
    settings = load_anyhow(home).remote
    if not settings.hosts:
        yield "note", "[remote] lists no `hosts`, so undo cannot take back what the assistant changes over ssh"
        return
    from concurrent.futures import ThreadPoolExecutor  # with logging

    yield "ok", f"files are saved on {', '.join(settings.hosts)}"
    hosts = {name: Hop("ssh", name) for name in settings.hosts if not glob.has_magic(name)}
    with suppress(Failure), closing(Reader.open(home.journal)) as reader:
        hosts |= {hop.target: hop for hop, *_ in recent_routes(reader) if settings.lists(hop.target)}
    with ThreadPoolExecutor(_HOSTS_AT_ONCE) as pool:
        yield from pool.map(partial(_try, home, settings), hosts.values())


def _try(home: Home, settings: RemoteSettings, hop: Hop) -> tuple[Level, str]:
    from audit.files.remote.connection import Unreachable  # with the shell's reader
    from audit.files.remote.machines import Machines

    name = machine_of((hop,))
    with closing(Machines(home, settings, os.environ, time.monotonic() + _SECONDS)) as machines:
        try:
            machines.at((hop,)).refresh(["/bin/sh"])
        except Unreachable as failure:
            return "problem", f"nothing can be saved on {name} ({failure}); `ssh {hop.target}` must log in unasked"
    return "ok", f"{name} answers"
