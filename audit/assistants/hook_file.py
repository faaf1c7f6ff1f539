"""A JSON file with a list of entries for each event under `hooks`, in which we are a guest."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from audit.assistants import json_text
from audit.model.assistant import OUR_MARK, Findings, HookCommand, InstallScope, Probe, Registration
from storage.disk import rewrite
from storage.errors import Failure

Entry = dict[str, Any]
Fault = Callable[[str], dict[str, str]]

_FAULT = "hook-audit could not be started, so this call was neither recorded nor guarded; run `audit doctor`"


class Ours(NamedTuple):
    event: str
    index_: int
    entry: Entry


class HookFile(NamedTuple):
    """Its methods are the part of `Setup` that is the same for every such client."""

    name: str
    path: Callable[[], Path]
    events: tuple[str, ...]
    entry: Callable[[HookCommand, str], Entry]  # ours for an event
    header: Mapping[str, Any] = {}  # what the file needs beside its hooks; one that needs any is ours alone

    def install(self, scope: InstallScope, command: HookCommand, *, dry_run: bool) -> Registration:
        path = self.path()
        text = before = text_in(path)
        for key, value in self.header.items():
            text = text if key in settings_in(text) else json_text.with_item(text, [], key, value)
        for event in self.events:
            text = _with_entry(text, event, self.entry(command, event))
        if json_text.is_blank(before) and path.exists():
            text = json_text.within_blank(text, before)
        if text != before and not dry_run:
            rewrite(path, text.encode(errors="surrogateescape"))
        return Registration(path, len(self.events), text != before)

    def uninstall(self, scope: InstallScope | None) -> list[Path]:
        path = self.path()
        if scope not in (None, "user") or not self.is_registered():
            return []
        text = text_in(path)
        blank = json_text.blank_around(text)
        while ours := list(ours_in(settings_in(text))):
            text = _without(text, ours[-1])
        if text and not (self.header and settings_in(text) == self.header):
            rewrite(path, text.encode(errors="surrogateescape"))
        elif blank is not None:
            rewrite(path, blank.encode())
        elif path.is_symlink():
            rewrite(path, b"{}\n")
        else:
            path.unlink()
        return [path]

    def is_registered(self) -> bool:
        return self.path().is_file() and OUR_MARK.encode() in self.path().read_bytes()

    def registered(self) -> list[Ours]:
        return list(ours_in(settings_in(text_in(self.path()))))

    def examine(self, command: HookCommand) -> Findings:
        registered, remedy = self.registered(), f"run `audit install --assistant {self.name}`"
        if missing := [event for event in self.events if event not in (ours.event for ours in registered)]:
            yield "problem", f"no hook is registered for {', '.join(missing) if registered else 'any event'}; {remedy}"
        elif any(ours.entry != self.entry(command, ours.event) for ours in registered):
            yield "problem", f"hooks are changed, or registered for another journal or installation; {remedy}"
        else:
            yield "ok", f"hooks are registered for {len(self.events)} events"

    def probe(self, command: HookCommand, event: str) -> Probe | None:
        current = (ours.event for ours in self.registered() if ours.entry == self.entry(command, ours.event))
        found = next(current, None)
        return Probe(command(found), json.dumps({"hook_event_name": event}).encode()) if found else None


def _as_system_message(text: str) -> dict[str, str]:
    return {"systemMessage": text}


def shell_line(words: list[str], fault: Fault = _as_system_message, variable: str = "") -> str:
    """It exits with 0 where Python or our code is missing or fails, since clients take other codes for a denial.

    `fault` then tells the user. `exec` spares the shell a process, and `variable` is an assignment for ours.
    """
    notice, code_at = json.dumps(fault(_FAULT)), words.index("-c") + 1
    safety_net = f"import sys;sys.excepthook=lambda*_:sys.exit(print({json.dumps(notice)}));"
    guarded = [*words[:code_at], safety_net + words[code_at], *words[code_at + 1 :]]
    start = " ".join(filter(None, [variable, "exec", *map(quoted, guarded)]))
    return f"shopt -s execfail; {start}; echo {quoted(notice)}"


def quoted(word: str) -> str:
    """Gemini fills in `$NAME` before the shell sees the quotes."""
    return "'" + word.replace("'", "'\\''").replace("$", "$''") + "'"


def text_in(path: Path) -> str:
    """Of a file that `settings_in` can read."""
    try:
        text = path.read_bytes().decode() if path.exists() else ""
        settings_in(text)
    except UnicodeError:
        raise Failure(f"{path} is not UTF-8; save it so and try again") from None
    except (ValueError, RecursionError) as error:
        raise Failure(f"{path} is not valid JSON ({error}); correct it and try again") from error
    return text


def settings_in(text: str) -> dict[str, Any]:
    """Raises `ValueError` or `RecursionError`."""
    values = json_text.parsed(text)
    if not isinstance(values, dict) or not isinstance(values.get("hooks", {}), dict):
        raise ValueError("the settings and their `hooks` must be objects")
    return values


def readable_settings(text: str | None) -> dict[str, Any] | None:
    try:
        return settings_in(text or "")
    except (ValueError, RecursionError):
        return None


def strict_settings(text: str | None) -> dict[str, Any] | None:
    """For a file that its client passes over where it has a comment or a byte order mark."""
    try:
        json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return readable_settings(text)


def ours_in(settings: Mapping[str, Any]) -> Iterator[Ours]:
    for event, entries in settings.get("hooks", {}).items():
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, dict) and OUR_MARK in str(entry):
                yield Ours(event, index, entry)


def loses_our_hooks(before: str | None, after: str) -> bool:
    old, new = readable_settings(before), readable_settings(after)
    if old is None:
        return OUR_MARK in (before or "") and OUR_MARK not in after
    kept = [(ours.event, ours.entry) for ours in ours_in(new or {})]
    return any((ours.event, ours.entry) not in kept for ours in ours_in(old))


def _with_entry(text: str, event: str, entry: Entry) -> str:
    """It goes last, or where ours was: Codex trusts an entry by its position."""
    settings = settings_in(text)
    if "hooks" not in settings:
        return json_text.with_item(text, [], "hooks", {event: [entry]})
    if event not in settings["hooks"]:
        return json_text.with_item(text, ["hooks"], event, [entry])
    if not isinstance(settings["hooks"][event], list):
        raise Failure(f"`hooks.{event}` in the settings is no list; correct it and try again")
    if not (present := [ours for ours in ours_in(settings) if ours.event == event]):
        return json_text.with_item(text, ["hooks", event], None, entry)
    if len(present) > 1 or _is_shared(present[0]):
        return _with_entry(_without(text, present[-1]), event, entry)
    return text if present[0].entry == entry else json_text.with_value(text, ["hooks", event, present[0].index_], entry)


def _without(text: str, ours: Ours) -> str:
    place: list[str | int] = ["hooks", ours.event, ours.index_]
    if _is_shared(ours):
        place += ["hooks", [OUR_MARK in str(handler) for handler in ours.entry["hooks"]].index(True)]
    return json_text.without(text, place)


def _is_shared(ours: Ours) -> bool:
    """The user has put a handler of their own into our group."""
    handlers = ours.entry.get("hooks")
    return isinstance(handlers, list) and {OUR_MARK in str(handler) for handler in handlers} == {True, False}
