"""Is every call being recorded? Each examination yields findings, and each finding has its remedy."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from typing import Literal, NamedTuple

from audit.claude import legacy
from audit.claude.settings import EVENTS, MANAGED, OLDEST_CLIENT, Handler, Settings, settings_paths
from audit.config.loading import load, load_for_hooks
from audit.home import Home
from audit.hook import registration
from audit.hook.recording import PROBE
from audit.rules.catalog import GROUPS
from storage import schema
from storage.errors import Failure
from storage.journal import Journal
from storage.reader import Reader

Level = Literal["ok", "note", "problem"]
Findings = Iterator[tuple[Level, str]]


class Finding(NamedTuple):
    check: str
    level: Level
    detail: str


def examine(home: Home) -> Iterator[Finding]:
    for check, examination in _EXAMINATIONS.items():
        try:
            for level, detail in examination(home):
                yield Finding(check, level, detail)
        except (Failure, OSError, subprocess.TimeoutExpired) as error:
            yield Finding(check, "problem", str(error))


def _registered() -> list[tuple[str, Handler]]:
    files = map(Settings, dict.fromkeys(settings_paths().values()))
    return [
        (event, handler)
        for settings in files
        for event, matcher, handler in settings.handlers()
        if registration.is_ours(handler) and matcher in ("", "*")
    ]


def _is_current(home: Home, event: str, handler: Handler) -> bool:
    expected = registration.handler(home, event)
    return all(handler.get(key) == expected[key] for key in ("command", "args"))


def _settings(home: Home) -> Findings:
    registered = _registered()
    if missing := [event for event in EVENTS if event not in dict(registered)]:
        which = "any event" if len(missing) == len(EVENTS) else ", ".join(missing)
        yield "problem", f"no hook is registered for {which}; run `audit install`"
    elif any(not _is_current(home, event, handler) for event, handler in registered):
        yield "problem", "hooks are registered for another journal or installation; run `audit install` for their scope"
    else:
        yield "ok", f"hooks are registered for {len(EVENTS)} events"
    managed = [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]
    files = [Settings(path) for path in (*settings_paths().values(), *managed)]
    for key in ("disableAllHooks", "allowManagedHooksOnly"):
        deciding = next((settings for settings in reversed(files) if key in settings.values), None)
        if deciding and deciding.values[key]:
            yield "problem", f"{key} in {deciding.path} switches the hooks off; remove it"


def _old_hooks(home: Home) -> Findings:
    for is_urgent, sentence in legacy.findings(load_for_hooks(home)[0]):
        yield "problem" if is_urgent else "note", sentence


def _client(home: Home) -> Findings:
    if not (claude := shutil.which("claude")):
        yield "note", "there is no `claude` on the PATH, so its version was not checked"
        return
    printed = subprocess.run([claude, "--version"], capture_output=True, timeout=30, stdin=subprocess.DEVNULL).stdout
    version = re.search(r"(\d+)\.(\d+)\.(\d+)", printed.decode(errors="replace"))
    if not version:
        yield "note", "`claude --version` names no version"
    elif tuple(map(int, version.groups())) < OLDEST_CLIENT:
        oldest = ".".join(map(str, OLDEST_CLIENT))
        yield "problem", f"Claude Code {version[0]} cannot start the hooks, which need {oldest}; run `claude update`"
    else:
        yield "ok", f"Claude Code {version[0]}"


def _configuration(home: Home) -> Findings:
    policy = load(home.config_file).policy
    on = ", ".join(group.name for group in GROUPS if policy.is_on(group.name)) or "none"
    yield "ok", f"{home.config_file if home.config_file.exists() else 'the defaults'}; rule groups on: {on}"


def _round_trip(home: Home) -> Findings:
    """Only the command that we would register ourselves is run: a cloned project's settings could name any."""
    current = (handler for event, handler in _registered() if _is_current(home, event, handler))
    if not (handler := next(current, None)):
        return
    with closing(Reader.open(home.journal)) as reader:
        before, _ = reader.head()
    payload = json.dumps({"hook_event_name": PROBE}).encode()
    done = subprocess.run([handler["command"], *handler["args"]], input=payload, capture_output=True, timeout=30)
    with closing(Reader.open(home.journal)) as reader:
        arrived = any(event.type == PROBE for event in reader.events(after=before))
    if arrived:
        yield "ok", "a call through the registered command reached the journal"
    else:
        said = (done.stdout or done.stderr).decode(errors="replace").strip().rpartition("\n")[2]
        yield (
            "problem",
            f"a call through the registered command was not recorded ({said or 'no message'}); run `audit install`",
        )


def _journal(home: Home) -> Findings:
    with closing(Journal(home.journal)) as journal:
        schema.bring_up_to_date(journal)
        reader = journal.reader()
        triggers = reader.value("SELECT COUNT(*) FROM sqlite_master WHERE type = 'trigger' AND tbl_name = 'events'")
        events, _ = reader.head()
    if triggers < 3:
        yield "problem", f"someone removed the triggers that protect {home.journal}; run `audit verify`"
    elif any(path.stat().st_mode & 0o077 for path in (home.data, home.journal)):
        yield "problem", f"other users can read the journal; run `chmod -R go= {home.data}`"
    else:
        yield (
            "ok",
            f"{home.journal}: {events:,} event{'s' * (events != 1)}, {home.journal.stat().st_size / 1e6:,.1f} MB",
        )


def _spool(home: Home) -> Findings:
    spool = Journal(home.journal).spool
    waiting, unreadable = spool.waiting(), spool.unreadable()
    if waiting:
        yield "problem", f"{spool.folder} holds {len(waiting)} event(s), which go in once the journal can be written"
    if unreadable:
        yield "problem", f"{spool.folder} holds {len(unreadable)} damaged file(s); look at them, then delete them"
    if not waiting and not unreadable:
        yield "ok", "empty"


def _workflow(home: Home) -> Findings:
    from audit.workflow.health import examine_workflow

    return examine_workflow(home)


def _server(home: Home) -> Findings:
    from audit.server.health import examine_server

    return examine_server(home)


_EXAMINATIONS = {
    "settings": _settings,
    "old hooks": _old_hooks,
    "client": _client,
    "configuration": _configuration,
    "workflow": _workflow,
    "journal": _journal,
    "round trip": _round_trip,
    "spool": _spool,
    "server": _server,
}
