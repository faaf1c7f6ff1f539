"""A machine with everything on, and what it has lost, doubled or leaked once its sessions are over."""

import json
import re
from collections import Counter
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from tests.support.other_hooks import OTHERS, Hooks
from tests.support.receiver import receiving
from tests.support.servers import all_text
from tests.support.sessions import FILED_SECRET, MARK, SAID_SECRET, Hook
from tests.support.waiting import eventually

COMPARED = {
    "protokoll": "timestamp, request, response, status, duration_ms, tokens_total, session_id, tool_use_id, tool_name",
    "file_backup_history": "file_path, content_hash, version, changed_at",
    "token_usage": "response_id, input_tokens, output_tokens, cache_read_tokens",
}
_VERSIONS = "SELECT file_path, content_hash FROM file_backup_history"


@contextmanager
def everything_on(machine, database):
    """All four assistants, live shipping, and alerts to the receiver that it gives."""
    for name in OTHERS:
        Hooks(machine, name).install()
    machine.env["AUDIT_SERVER_URL"] = database.url
    machine.audit("server", "upgrade")
    with receiving() as receiver:
        machine.configure(f'[server]\nurl = "{database.url}"\nlive = true\n\n[[notify]]\nurl = "{receiver.url}"\n')
        try:
            yield receiver
        finally:
            machine.close()


def flaws(sessions, database, receiver):
    """Examples of each kind. No `audit sync` helps the live job to finish."""
    machine = sessions.machine
    machine.worker()
    has_shipped = eventually(lambda: _chain(machine, "events") == _chain(database, "audit_events"), 120)
    eventually(lambda: not _untold(sessions, receiver))
    return journals_flaws(sessions) | {
        "events that were not shipped live": [] if has_shipped else ["the chains differ"],
        "tables that differ on the server": differing_tables(machine, database),
        "lost alerts": _untold(sessions, receiver),
        "secrets on the server": _secrets(all_text(database), SAID_SECRET, FILED_SECRET),
        "secrets in alerts": _secrets(str(receiver.messages), SAID_SECRET, FILED_SECRET),
        "flaws that `audit verify --server` finds": _complaints(machine, "verify", "--server", "--all"),
    }


def journals_flaws(sessions):
    machine = sessions.machine
    hooks = Counter(Hook(each["type"], _mark(json.dumps(each["payload"]))) for each in machine.events())
    rows = Counter((_mark(row["request"]), row["assistant"], row["status"]) for row in machine.rows())
    versions = Counter(tuple(row.values()) for row in machine.sql(_VERSIONS))
    calls = Counter(_mark(row["request"]) for row in machine.rows())
    return {
        "lost events": [hook for hook in sessions.answered if hook not in hooks],
        "doubled events": [hook for hook in sessions.answered if hooks[hook] > 1],
        "lost rows": [mark for mark, name in sessions.whole_calls.items() if (mark, name, _end(name)) not in rows],
        "doubled rows": [mark for mark, count in calls.items() if mark and count > 1],
        "lost file versions": [path for path in sessions.written if (path, _hash(path)) not in versions],
        "doubled file versions": [path for (path, _), count in versions.items() if count > 1],
        "wrong verdicts": sessions.wrong_verdicts,
        "secrets in the data folder": _secrets(machine.stored_bytes().decode("latin-1"), SAID_SECRET),
        "flaws that `audit verify` finds": _complaints(machine, "verify"),
    }


def found(flaws):
    return {kind: examples for kind, examples in flaws.items() if examples}


def repeated_alerts(receiver):
    """A job that is killed between sending and noting it sends again."""
    told = re.findall(MARK, str(receiver.messages))
    return len(told) - len(set(told))


def differing_tables(machine, database):
    def differs(table, columns):
        query = f"SELECT {columns} FROM {table} ORDER BY id"
        theirs = [{name: _as_text(value) for name, value in row.items()} for row in database.sql(query)]
        return theirs != machine.sql(query)

    tables = [table for table, columns in COMPARED.items() if differs(table, columns)]
    return tables if _chain(machine, "events") == _chain(database, "audit_events") else [*tables, "audit_events"]


def _untold(sessions, receiver):
    """A long message only counts its last alerts."""
    text = str(receiver.messages)
    told, counted = set(re.findall(MARK, text)), sum(map(int, re.findall(r"and (\d+) more", text)))
    return [mark for mark in sessions.denials if mark not in told][counted:]


def _chain(store, table):
    return store.sql(f"SELECT seq, hash FROM {table} ORDER BY seq")


def _end(assistant):
    return "unknown" if assistant == "codex" else "completed"  # these sessions have no files


def _hash(path):
    return sha256(Path(path).read_bytes()).hexdigest()


def _mark(text):
    return next(iter(re.findall(MARK, text or "")), None)


def _secrets(text, *starts):
    return re.findall(rf"(?:{'|'.join(starts)})\d+", text)


def _complaints(machine, *arguments):
    done = machine.audit(*arguments, code=None)
    return [done.stdout + done.stderr] if done.returncode else []


def _as_text(value):
    return value.isoformat(" ", "microseconds") if hasattr(value, "isoformat") else value
