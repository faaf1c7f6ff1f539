"""What a call itself marks as secret, though nothing in its text says so."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from audit.model.actions import Action, Edit, FileEdit, Read, Replacement, Run
from audit.model.command import Reading, is_known
from audit.recording.redactors import learn_file
from audit.recording.screens import Screen, screen_for
from audit.recording.secret_commands import exposure_of, substitutions_in
from audit.redact.detector import MASK, encoded
from audit.redact.file_names import has_secret_name
from audit.redact.learning import is_distinctive
from audit.redact.redactor import MAX_DEPTH, Redactor
from audit.redact.stored import with_strings_changed
from audit.redact.values import is_reference
from audit.system.text_files import read_text

_SHORTEST_LITERAL, _MAX_LITERALS = 4, 500
_MAX_SOURCES = 20
_CONTEXT_CHARS, _MAX_EDITED_BYTES = 300, 2_000_000
_WORD = r"""[^\s"'`;,]+"""
_LABELS = ("text", "image", "create", "update", "content", "count", "files_with_matches")  # of a response's parts


class Marks:
    """It learns when it is made, so make it before the call's texts are redacted, and apply it to them afterwards."""

    def __init__(self, action: Action, reading: Reading, redactor: Redactor, *, on_disk: bool) -> None:
        """With `on_disk`, the files are as the call finds or leaves them."""
        self._redactor, self._on_disk = redactor, on_disk
        self._kept = {*action.paths, *map(os.path.basename, action.paths), *_LABELS}
        self._input: Screen | None = None
        self._output: Screen | None = None
        self._literals: dict[str, str] = {}  # each with what takes its place, in this call alone
        if isinstance(action, Run):
            self._of_command(action, reading)
        else:
            self._of_files(action)

    def learn(self, given: Any, response: Any, *, has_failed: bool) -> None:
        if has_failed and self._output and self._output.share == "all":  # the error itself should stay readable
            self._output = self._output._replace(share="some")
        for screen, value in ((self._input, given), (self._output, response)):
            if screen:
                texts = (text for text in _strings(value) if text not in self._kept)
                self._redactor.learn(secret for text in texts for secret in screen.secrets_in(text, self._redactor))

    def on_input(self, redacted: Any) -> Any:
        return self._applied(redacted, self._input)

    def on_output(self, redacted: Any) -> Any:
        return self._applied(redacted, self._output)

    def on_remark(self, redacted: Any) -> Any:
        """For a text that may quote the input, such as a verdict."""
        return self._applied(redacted, None)

    def _applied(self, value: Any, screen: Screen | None) -> Any:
        if not screen and not self._literals:
            return value
        longest_first = sorted(self._literals, key=len, reverse=True)[:_MAX_LITERALS]

        def change(text: str) -> str:
            if text in self._kept:
                return text
            for literal in longest_first:
                text = text.replace(literal, self._literals[literal])
            return screen.masked(text) if screen else text

        return with_strings_changed(value, change)

    def _of_command(self, run: Run, reading: Reading) -> None:
        exposure = exposure_of(run.command, reading, self._redactor.names, on_disk=self._on_disk)
        self._output = exposure.output
        for path in islice(exposure.sources, _MAX_SOURCES):
            learn_file(self._redactor, path)
        for text, screen in exposure.written:
            self._redactor.learn(screen.secrets_in(text, self._redactor))
            for line in text.split("\n"):
                self._mark_line(line, screen, run.command)
        if len(self._literals) > _MAX_LITERALS:
            self._input = Screen("some", keeps_names=True)
        for old, new in substitutions_in(reading):
            self._of_replacement(Replacement(old, new), "")

    def _mark_line(self, line: str, screen: Screen, command: str) -> None:
        """The line as a whole where the command has it so, or a short value would be masked in paths too."""
        if (masked := screen.masked(line)) == line:
            return
        if is_known(line) and len(line) >= _SHORTEST_LITERAL and line in command:
            self._literals[line] = masked
        else:
            self._literals |= dict.fromkeys(filter(_can_be_sought, screen.secret_parts(line)), MASK)

    def _of_files(self, action: Action) -> None:
        if isinstance(action, Read) and not action.sees_content:
            return
        if secret := [name for path in action.paths if (name := self._secret_name(path))]:
            self._output = screen_for(secret)
            self._input = None if isinstance(action, Read) else self._output
        elif isinstance(action, Read) and action.searches:
            self._output = Screen("prefixed")
        if isinstance(action, Edit):
            for file in action.files:
                self._of_edit(file)

    def _secret_name(self, path: str) -> str | None:
        if has_secret_name(path):
            return path
        real = os.path.realpath(path) if self._on_disk and path.isprintable() and len(path) < 4096 else path
        return real if has_secret_name(real) else None

    def _of_edit(self, file: FileEdit) -> None:
        text = file.original
        if text is None and self._on_disk and file.replacements:
            text = read_text(file.path, _MAX_EDITED_BYTES)
        for replacement in file.replacements[:_MAX_LITERALS]:
            self._of_replacement(replacement, text or "")

    def _of_replacement(self, replacement: Replacement, file: str) -> None:
        """Neither text need say what it is; the lines around it in the file do."""
        old, new, _ = replacement
        head, tail = _surroundings(file, old) or _surroundings(file, new) or ("", "")
        replaced = list(self._secrets_within(head, old, tail))
        replacing = list(self._secrets_within(head, new, tail))
        if not replacing and any(secret not in new for secret in replaced):
            replacing = _new_words(old, new)
            self._redactor.learn(map(encoded, replacing))
        self._literals |= dict.fromkeys(filter(_can_be_sought, replaced + replacing), MASK)

    def _secrets_within(self, head: str, text: str, tail: str) -> Iterator[str]:
        start, data = len(encoded(head)), encoded(head + text + tail)
        end = len(data) - len(encoded(tail))
        self._redactor.learn(self._redactor.found_in(data))
        for first, last in self._redactor.secrets(data):
            if first < end and last > start:
                yield data[max(first, start) : min(last, end)].decode(errors="ignore")


def _surroundings(file: str, part: str) -> tuple[str, str] | None:
    if not part or (at := file.find(part)) < 0:
        return None
    end = at + len(part)
    return file[max(0, at - _CONTEXT_CHARS) : at], file[end : end + _CONTEXT_CHARS]


def _new_words(old: str, new: str) -> list[str]:
    """One word in a secret's place is the new secret, unless it is code that fetches it."""
    known = set(re.findall(_WORD, old))
    words = [word for word in re.findall(_WORD, new) if word not in known and not is_reference(encoded(word))]
    if len(words) == 1 and not re.search(r"[(\[]|\w\.\w|^[A-Z_]+$", words[0]):
        return words
    return [word for word in words if is_distinctive(encoded(word))]


def _can_be_sought(text: str) -> bool:
    return len(text) >= _SHORTEST_LITERAL and is_known(text) and text not in MASK


def _strings(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < MAX_DEPTH:
        items: Sequence[Any] = list(value.values()) if isinstance(value, dict) else value
        for item in items:
            yield from _strings(item, depth + 1)
