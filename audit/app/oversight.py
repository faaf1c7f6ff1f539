"""Recording where the hooks are and which rules hold, whoever has changed them and however."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from audit.app import installation_check, opening
from audit.assistants.registry import ASSISTANTS
from audit.config.loading import load_anyhow
from audit.model.assistant import OUR_MARK
from audit.recording.rule_changes import new_event, rule_changes
from audit.system import machine
from audit.system.home import Home
from audit.system.text_files import read_text
from storage.clock import timestamp
from storage.errors import JournalError
from storage.event import NewEvent
from storage.journal import Journal
from storage.oversight_facts import DELIVERY, HOOKS, MISSED, HookFile, Hooks, Oversight
from storage.reads import oversight

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

Why = Literal["install", "uninstall", "found"]

_MAX_SETTINGS_BYTES = 16 << 20
_MOST_NAMED = 100  # of the calls that one import finds missed
_EVERYWHERE = ("system", "user")  # the scopes whose hooks see every call


def note_install(home: Home, scope: str) -> None:
    """What was found missing is settled by it."""
    with opening.writing(home) as journal:
        _observe(home, journal, "install", _present(scope))


def note_uninstall(home: Home) -> None:
    """A journal that cannot be written must not keep anyone from uninstalling."""
    with suppress(JournalError), opening.writing(home) as journal:
        _observe(home, journal, "uninstall")


def note_changes(home: Home, journal: Journal) -> None:
    """A journal of an earlier release has no record of its hooks yet."""
    is_new = not oversight.hooks(journal.reader())
    _observe(home, journal, "found", [*_present("system"), *(_present("user") if is_new else ())])


def note_delivery(home: Home, *, is_stuck: bool) -> None:
    with opening.writing(home) as journal:
        if bool(oversight.latest(journal.reader(), "delivery").is_stuck) != is_stuck:
            journal.append(new_event(DELIVERY, Oversight(is_stuck=is_stuck)))


@contextmanager
def noting_missed_calls(journal: Journal) -> Iterator[None]:
    """Around an import: the calls that it adds, though hooks were registered for them."""
    reader = journal.reader()
    seq, hooks, since_us = reader.head()[0], oversight.hooks(reader), oversight.hooks_changed_us(reader)
    yield
    watched = {file.assistant for file in hooks.files if file.scope in _EVERYWHERE} if hooks else set()
    imported = oversight.imported_calls(journal.reader(), seq, timestamp(since_us))
    missed = [
        call
        for call in imported
        if call.assistant in watched
        and not (call.is_in_hooked_turn and ASSISTANTS[call.assistant].wire.HABITS.hides_calls)
    ]
    if missed:
        origins = tuple((call.seq, call.item) for call in missed[:_MOST_NAMED])
        sessions = tuple(dict.fromkeys(call.session for call in missed[:_MOST_NAMED] if call.session))
        fact = Oversight(missed=len(missed), missed_origins=origins, missed_sessions=sessions)
        journal.append(new_event(MISSED, fact))


def _observe(home: Home, journal: Journal, why: Why, added: Iterable[HookFile] = ()) -> None:
    config = load_anyhow(home)

    def redactor() -> "Redactor":
        from audit.recording.redactors import redactor_for

        return redactor_for(home, config)

    with journal.locked():
        events = list(_hook_changes(oversight.hooks(journal.reader()), why, added))
        events += rule_changes(journal.reader(), config, redactor)
        if machine.is_installed():
            from audit.app.policy_record import policy_changes  # with the checks

            events += policy_changes(home, journal.reader(), redactor())
        if events:
            journal.append(*events)


def _hook_changes(recorded: Hooks | None, why: Why, added: Iterable[HookFile]) -> Iterator[NewEvent]:
    before = recorded.files if recorded else ()
    known = {file.path: _as_it_is(file) for file in before}
    if why != "found":
        known = {path: file for path, file in known.items() if file.is_on}
    new = {file.path: _as_it_is(file) for file in added if why == "install" or file.path not in known}
    files = tuple((known | new).values())
    if files != before or (why == "uninstall" and not recorded):
        cause = "install" if new and all(file.scope == "system" for file in new.values()) else why
        changed = set(files).symmetric_difference(before)
        yield new_event(HOOKS, Oversight(hooks=Hooks(cause, files, _is_machine_wide(changed))))


def _is_machine_wide(changed: set[HookFile]) -> bool:
    return any(file.scope == "system" for file in changed) and not any(file.is_off_by_user for file in changed)


def _present(scope: str) -> Iterator[HookFile]:
    if scope == "system" and not machine.is_installed():
        return
    for assistant in ASSISTANTS.values():
        for path in _places(assistant.name, scope):
            if handlers := _text(path).count(OUR_MARK):
                yield HookFile(str(path), assistant.name, scope, handlers)


def _places(name: str, scope: str) -> Iterable[str | Path]:
    if scope == "system":
        return [ASSISTANTS[name].managed.PATH]
    files = ASSISTANTS[name].protection.hook_files(os.getcwd(), os.environ)
    return files.users if scope == "user" else [path for path in files.all if path not in files.users]


def _as_it_is(file: HookFile) -> HookFile:
    text, assistant = _text(file.path), ASSISTANTS.get(file.assistant)
    is_switched_off = bool(assistant and assistant.protection.weakens(file.path, None, text))
    is_off_by_user = False
    if assistant and file.scope == "system":
        own_settings = map(_text, _places(file.assistant, "user"))
        is_off_by_user = any(map(assistant.managed.is_switched_off_by, own_settings))
        is_switched_off |= not os.geteuid() and bool(installation_check.shut_out_users())
    is_on = text.count(OUR_MARK) >= file.handlers and not (is_switched_off or is_off_by_user)
    return replace(file, is_on=is_on, is_off_by_user=is_off_by_user)


def _text(path: str | Path) -> str:
    return read_text(str(path), _MAX_SETTINGS_BYTES) or ""
