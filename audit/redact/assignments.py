"""Secrets that a name announces: in assignments, options, headers, URLs, configuration files and code."""

import re
from collections.abc import Sequence

from audit.redact.detector import Span, compiled, is_reference, quoted
from audit.redact.names import Names, Secrecy, looks_random

_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_MAX_NAME_BYTES = 80
_REST_OF_NAME = r"[\w\x80-\xff-]*+"

# What stands between a name and its value. The group's name is the form.
_SEPARATOR = r"""(?x)
    (?P<pair> \\?["']? [ \t]*+ ,? \s{1,40}+ \\?["']? [vV]alue \\?["']? [ \t]*+ [:=] [ \t]*+ )
  | (?P<typed> : [ ]* \w{1,20} [ ]* = [ ]* (?=["']) )
  | (?P<tight> = (?![=>~\s]) )
  | (?P<loose> \\?["']? \]? [ \t]{0,40}+ (?: => | := | \?= | =(?![=~]) | :(?![:/]) ) [ \t]{0,40}+ )
  | (?P<argument> ["'] , [ ]? (?=["']) )
  | (?P<element> > (?=[^<\s]) )
  | (?P<blank> [ \t]{1,40}+ (?:is:?[ ]|ist:?[ ]|lautet:?[ ])? (?![-<>|&;]) )"""
_SCHEME = r"(?i:bearer|basic|digest|token|negotiate|ntlm|apikey|bot)[ ]+"
_BARE = {
    "word": r"""(?:[^\s"'`&;\\]|\\[^nrt"'\s]|[&;](?![\w.-]{1,40}=)(?=[^\s&"'])){1,4000}+""",
    "line": r"(?:[^\s\\]|\\[^nr\n]|[ ]++(?=[^\s#])(?![\w.-]{1,40}[:=])){1,4000}+",
    "element": r"[^<\n]{1,4000}+(?=</)",
    "cookies": r"""[^\r\n"'\\]{1,8000}+""",
}
_BLOCK = r"[|>][-+]?[ ]*\r?\n([ \t]++)(\S.*+(?:\n\1.*+)*+)"
_LIST = r"\[[^\[\]]{1,4000}+\]|\{[^{}]{1,4000}+\}"
_CODE = r"""(?x)
    (?i: true|false|yes|no|on|off|none|null|nil|undefined|required|optional|str|string|int|bool|boolean|bytes|any
       | number|write|read ) (?: \W.* )?
  | (?: await[ ] | new[ ] | lambda | not[ ] | function | [!&*(\[{] [\s"'\w]*$ ) .*
  | [$@\\]? [A-Za-z_][\w.:>\\-]* [(\[<] (?: ["'$\s)\]].* | [\w.,=|\s$"'-]* [)\]>].* | [a-z_.]* )
  | \$\w+ (?:->|\[) .*
  | (?: self|this|os|process|env|args|options|opts|config|settings|request|req|res|data|params|user|var|secrets )
    \.[\w.]+ .*
  | (?:~|\.{0,2})/ [a-z_.-]+ (?:/[\w.-]+)* | [^\w]+"""
_DIRECTIVES = {"requirepass", "masterauth", "rootpw", "bindpw", "auth_pass", "wpa-psk"}


class Assignments:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.anchors: Sequence[str] = names.anchors

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        end = _match(_REST_OF_NAME, data, at).end()  # type: ignore[union-attr]
        before = data[max(0, at - _MAX_NAME_BYTES) : at]
        start = at - len(before) + len(before.rstrip(_NAME_BYTES))
        if end - at > _MAX_NAME_BYTES:
            return (), end
        name = data[start:end].decode(errors="replace")
        if data[start - 1 : start] == b"\\" and name[0] in "nrt":  # an escaped line break
            start, name = start + 1, name[1:]
        secrecy = self._names.secrecy(name)
        separator = secrecy and _match(_SEPARATOR, data, end)
        if not separator:
            return (), end
        spans = self._values(data, name, start, separator)
        if secrecy is Secrecy.IF_RANDOM:
            spans = [(a, b) for a, b in spans if looks_random(data[a:b].decode(errors="replace"))]
        return spans, spans[-1][1] if spans else end

    def _values(self, data: bytes, name: str, start: int, separator: re.Match[bytes]) -> list[Span]:
        form, at = separator.lastgroup, separator.end()
        lead = data[max(0, start - 40) : start].rpartition(b"\n")[2]
        if not _can_announce(name, form, lead):
            return []
        if form == "loose" and (block := _match(_BLOCK, data, at)):
            return [block.span(2)]
        if form == "loose" and (group := _match(_LIST, data, at)):
            return _strings_in(group)
        if string := _match(f"[bfru]?(?:{quoted()})", data, at):
            begin, end = string.span(string.lastindex or 0)
            begin = scheme.end() if (scheme := _match(_SCHEME, data, begin)) else begin
            return [] if is_reference(data[begin:end]) else [(begin, end)]
        return self._bare(data, name, form, lead, at)

    def _bare(self, data: bytes, name: str, form: str | None, lead: bytes, at: int) -> list[Span]:
        scheme = _match(_SCHEME, data, at)
        is_whole_line = form == "loose" and not scheme and not lead.strip(b" \t-+#")
        extent = "element" if form == "element" else "line" if is_whole_line else "word"
        at = scheme.end() if scheme else at + (data[at : at + 1] in (b'"', b"'"))  # a quote that never closes
        match = _match(_BARE["cookies" if name.lower().endswith("cookie") else extent], data, at)
        if not match:
            return []
        value = match[0].rstrip(b",;)}" if form == "loose" else b",)")
        if is_reference(match[0]) or is_reference(value) or compiled(_CODE).fullmatch(value):
            return []
        text = value.decode(errors="replace")
        if form == "blank" and not _is_directive(name, lead) and not _looks_like_password(text):
            return []
        names_a_variable = re.fullmatch(r"[A-Za-z_.]+", text) and self._names.secrecy(text) and not name.isupper()
        return [] if names_a_variable and not name.startswith("-") else [(at, at + len(value))]


def _match(pattern: str, data: bytes, at: int) -> re.Match[bytes] | None:
    return compiled(pattern).match(data, at)


def _can_announce(name: str, form: str | None, lead: bytes) -> bool:
    if name == "PASS" and form != "tight":  # a test's result
        return False
    if form == "argument":  # define('DB_PASSWORD', 'x') and ["--password", "x"], but no list of words
        return lead.rstrip(b"\"'").rstrip().endswith(b"(") or name.startswith("--")
    if form == "element":
        return lead.endswith((b"<", b":"))
    return not lead.endswith((b"/", b"${")) or form == "tight"


def _is_directive(name: str, lead: bytes) -> bool:
    """Whether a mere blank separates name and value, as after an option."""
    is_option = name.startswith("-") and lead[-1:] in b" \t\"'" and not name.startswith(("--no-", "--ask-"))
    return is_option or name in _DIRECTIVES or (name.isupper() and lead.endswith((b"ENV ", b"SetEnv ")))


def _looks_like_password(word: str) -> bool:
    mixes = re.search(r"\d", word) and re.search(r"[A-Za-z]{2}", word)
    return len(word) >= 8 and bool(mixes) and not re.search(r"[/=(]|\.[a-z]{2,4}\b", word)


def _strings_in(group: re.Match[bytes]) -> list[Span]:
    """The values, but not the keys, of a flat list or object."""
    data = group.string
    return [
        string.span(string.lastindex or 0)
        for string in compiled(quoted()).finditer(data, *group.span())
        if not _match(r"\s*(?::|=>)", data, string.end()) and not is_reference(string[string.lastindex or 0])
    ]
