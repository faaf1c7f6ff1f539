"""Masking text that is secret by where it comes from, such as the lines of `.env` or the output of a vault."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from audit.redact.detector import MARGIN, MASK, encoded
from audit.redact.file_names import has_secret_name, holds_settings, is_mostly_harmless
from audit.redact.learning import is_distinctive, random_words
from audit.redact.redactor import Redactor
from audit.redact.values import is_harmless, is_keyword, is_prose, is_reference

Share = Literal[
    "all",  # every line is secret
    "some",  # secrets stand among other output
    "few",  # code or prose, in which only what looks random is
    "prefixed",  # of a search: the lines behind the name of a secret file
]

_ASSIGNMENT = rf"""(?x) (?P<head> {MARGIN} [\s\#;{{,\ufeff^-]{{0,80}}+ (?:export\s+|set\s+)? ["']?
        (?P<name> [A-Za-z_/] [\w.:/@-]{{0,80}}? ) ["']? [ \t]*+ (?: = | :(?=[ \t"]|$) ) [ \t]*+ ["']? )
    (?P<value> .*? ) (?P<tail> ["']? ,? \r? ) $"""
_NUMBER_OF_THE_LINE = r"\A[ ]{0,20}+\d{1,9}+(?:\t|→)"
_BEHIND_A_FILE = r"((?=[^\s:]{0,200}[./_])[^\s:]{1,300}?)(?::\d++:|-\d++-|:)"
_HEADING, _UNDER_A_HEADING = r"[^\s:]{1,300}", r"\d{1,9}+[:-]"
_STRUCTURE = (
    r"[\W_]*+|\s*\[[\w. \"-]{1,80}+\]\s*|\s*\d{1,3}\s*|\W*[A-Z][A-Z\d]*+(?>_[A-Z\d]++)++\W*|-----[\w ]++-----\s*"
)
_PUBLIC_BLOCK = r"-----BEGIN [\w ]{0,30}?(?:CERTIFICATE|PUBLIC KEY|PARAMETERS)[\w ]{0,20}+-----[^-]*+"
_COMPLAINT = (
    r"(?i)(?:error|fatal|warning)\b\W{1,3}\S+ \S+ \S|exit code \d+$"
    r"|[\w.-]{1,40}: .{1,300}(?:no such file|permission denied|not found|is a directory)"
)
_WORD = r"""[^\s"'`;,]{8,}+"""
_COUNT = r"\d{1,3}"
_COMMIT = r"[0-9a-f]{7,12}|[0-9a-f]{40}"
_MAX_LINE_CHARS = 5000  # a longer one is not taken apart


class Screen(NamedTuple):
    share: Share
    keeps_names: bool = False

    def masked(self, text: str) -> str:
        return text if self._passes(text) else "\n".join(parts.masked() for parts in self._lines(text))

    def secret_parts(self, line: str) -> list[str]:
        parts = self._parts(line)
        return [parts.secret.strip(), *parts.words]

    def secrets_in(self, text: str, redactor: Redactor) -> Iterator[bytes]:
        """Those to learn. A named value counts only if its name or its looks say that it is secret."""
        text = text.removeprefix("\ufeff")
        if self.share != "prefixed":
            yield from redactor.found_in(encoded(text))
        text = re.sub(_PUBLIC_BLOCK, "", text)
        for parts in () if self._passes(text) else self._lines(text):
            secret = encoded(parts.secret.strip())
            if parts.is_bare and is_distinctive(secret):
                yield secret
            else:
                yield from random_words(secret)
            yield from (word for each in parts.words for word in random_words(encoded(each)))

    def _passes(self, text: str) -> bool:
        """Most searches name no secret file, which is quicker told for all their lines at once."""
        return self.share == "prefixed" and not any(map(has_secret_name, _names_in_front(text)))

    def _lines(self, text: str) -> Iterator["_Parts"]:
        """A search may name a file once, above its numbered lines."""
        heading = ""
        for line in text.split("\n"):
            if heading and (number := re.match(_UNDER_A_HEADING, line)):
                parts = screen_for([heading])._own_parts(line[number.end() :])
                yield parts._replace(head=number[0] + parts.head)
            else:
                is_heading = self.share == "prefixed" and re.fullmatch(_HEADING, line) and has_secret_name(line)
                if line != "--":
                    heading = line if is_heading else ""
                yield self._parts(line)

    def _parts(self, line: str) -> "_Parts":
        if (prefix := re.match(_BEHIND_A_FILE, line)) and has_secret_name(prefix[1]):
            parts = screen_for([prefix[1]])._own_parts(line[prefix.end() :])
            return parts._replace(head=prefix[0] + parts.head)
        return self._own_parts(line)

    def _own_parts(self, line: str) -> "_Parts":
        if self.share == "prefixed" or re.fullmatch(_STRUCTURE, line[:_MAX_LINE_CHARS]):
            return _Parts(line)
        if self.share != "few" and re.match(_COMPLAINT, line):
            return self._by_words(line, line)
        if self.share != "few" and self.keeps_names and (named := _assignment(line)):
            return named
        rest = re.sub(_NUMBER_OF_THE_LINE, "", line)
        head = line.removesuffix(rest)
        if self._is_all_secret(rest.strip()):
            return _Parts(head, rest.rstrip("\r"), "\r" if rest.endswith("\r") else "", is_bare=True)
        return self._by_words(line, rest)

    def _by_words(self, line: str, text: str) -> "_Parts":
        return _Parts(line, words=tuple(filter(self._is_secret_word, re.findall(_WORD, text))))

    def _is_all_secret(self, line: str) -> bool:
        if self.share == "few" or not line:
            return False
        if self.share == "all":
            is_comment = self.keeps_names and line.startswith(("# ", "; ", "// "))
            return not is_comment
        data = encoded(line)
        is_one_word = len(line.split()) == 1 and not (is_harmless(data) or is_keyword(data) or is_prose(data))
        return is_distinctive(data) or (is_one_word and not self.keeps_names)

    def _is_secret_word(self, word: str) -> bool:
        if self.share == "few":
            return any(random_words(encoded(word)))
        return is_distinctive(encoded(word)) and not re.fullmatch(_COMMIT, word)


class _Parts(NamedTuple):
    """Of one line."""

    head: str
    secret: str = ""
    tail: str = ""
    is_bare: bool = False  # the secret has no name
    words: tuple[str, ...] = ()  # secrets inside the head

    def masked(self) -> str:
        if self.words:
            secrets = set(self.words)
            return re.sub(_WORD, lambda word: MASK if word[0] in secrets else word[0], self.head)
        return f"{self.head}{MASK}{self.tail}" if self.secret else self.head


def _names_in_front(text: str) -> set[str]:
    return {*re.findall(rf"(?m)^{_BEHIND_A_FILE}", text), *re.findall(rf"(?m)^{_HEADING}$", text)}


def screen_for(paths: Sequence[str]) -> Screen:
    """For the text of these secret files."""
    telling = [path for path in paths if not is_mostly_harmless(path)]
    return Screen("all", all(map(holds_settings, telling))) if telling else Screen("few")


def _assignment(line: str) -> _Parts | None:
    found = re.match(_ASSIGNMENT, line) if len(line) <= _MAX_LINE_CHARS else None
    if not found:
        return None
    name, value = found["name"], found["value"]
    if is_distinctive(encoded(name)) and not {"_", "."}.intersection(name):  # a line of base64 ends in `=` too
        return None
    if is_reference(encoded(value)) or is_keyword(encoded(value)) or re.fullmatch(_COUNT, value):
        return _Parts(line)
    return _Parts(found["head"], value, found["tail"])
