"""Bash's words: quotes, expansions and heredocs. `parser` adds the grammar of commands."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from audit.model.command import MAX_LAYERS, LimitReached
from audit.model.patterns import LazyPattern
from audit.shell.syntax import Computed, Node, Parameter, Part, Quoted, Redirection, Substitution, Unparsed, Word

TOO_DEEP = f"nests more than {MAX_LAYERS} layers deep"

_MAX_DEPTH = 3 * MAX_LAYERS  # of constructs, of which a layer may have several
_IN_WORD = LazyPattern(r"""[^ \t\n|&;<>()'"\\$`]+""")
_IN_PARENTHESES = LazyPattern(r"""[^()'"\\$`]+""")
_IN_BRACES = LazyPattern(r"""[^}'"\\$`]+""")
_IN_QUOTES = LazyPattern(r'[^"\\$`]+')
_IN_HEREDOC = LazyPattern(r"[^\\$`]+")
_NAME = LazyPattern(r"[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-]")
_INDEX = r"""[\w@*+$./:-]*|"[\w@$./: -]*"|'[\w@./: -]*'|\$\{\w+\}|"\$\{\w+\}\""""
_BRACED = LazyPattern(rf"([#!](?=[\w@*]))?(\w+|[@*#?$!-])?(?:\[({_INDEX})\])?(:?[-=+?]|:|##?|%%?|//?|\^\^?|,,?)?")
_ANSI_QUOTED = LazyPattern(r"(?s)\$'((?>[^'\\]++|\\.)*+)'")
_BACKTICKS = LazyPattern(r"(?s)`((?>[^`\\]++|\\.)*+)`")
_BRACKETED = LazyPattern(r"\[([\w $+*/%()-]*+)\]")
_PARENTHESIS = LazyPattern(r"[()]")
_ESCAPE = r"(?s)\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|0?[0-7]{1,3}|.)"
_ESCAPED = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


class BadSyntax(Exception):
    pass


def unescape(text: str) -> str:
    """The backslash escapes of `$'…'`, `printf` and `echo -e`."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, match[0])

    return re.sub(_ESCAPE, character, text)


class Scanner:
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text, self.at, self.depth = text, 0, depth
        self.heredocs: list[tuple[Redirection, str, bool]] = []  # that await their text: delimiter, whether it expands
        self.in_substitution, self._read_twice = False, 0

    def script(self) -> list[Node]:
        raise NotImplementedError

    def body(self, *closers: str) -> list[Node]:
        raise NotImplementedError

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise BadSyntax(f"`{token}` is missing")

    def match(self, pattern: LazyPattern) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth >= _MAX_DEPTH:
            raise LimitReached(TOO_DEEP)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def word(self) -> list[Part]:
        """Empty where no word starts."""
        parts: list[Part] = []
        while True:
            self._unquoted(_IN_WORD, parts)
            ahead = self.text[self.at : self.at + 2]
            if ahead in ("<(", ">("):
                parts.append(self._substitution(ahead, quoted=False))
            elif ahead[:1] == "(" and parts and isinstance(parts[-1], str) and parts[-1][-1] in "?*+@!":
                self._parenthesized(parts)
            else:
                return parts

    def arithmetic(self) -> Computed | None:
        """At `((`. Nothing, if these are two subshells, which only reading on can tell."""
        before = self.at, list(self.heredocs), self.in_substitution
        parts: list[Part] = []
        self.at += 1
        with suppress(BadSyntax), self.nested():
            self._parenthesized(parts)
            if self.take(")"):
                return Computed(parts[1:], is_number=True)
        self._read_twice += self.at - before[0]
        if self._read_twice > 4 * len(self.text):
            raise LimitReached(TOO_DEEP)
        self.at, self.heredocs, self.in_substitution = before
        return None

    def read_heredocs(self) -> None:
        """At the start of a line."""
        waiting, self.heredocs = self.heredocs, []
        for redirection, delimiter, expands in waiting:
            strips_tabs = redirection.operator == "<<-"
            text = self._lines_before(delimiter, strips_tabs, expands)
            if strips_tabs:
                text = re.sub(r"(?m)^\t+", "", text)
            redirection.target = self.expanding(text) if expands else text

    def expanding(self, text: str) -> list[Part]:
        """Text in which only `$`, backticks and backslashes count. An error in it stops one command, not the script."""
        parts: list[Part] = []
        with self.nested():
            inner = self._inner(text)
        try:
            inner._quoted(_IN_HEREDOC, "$`\\", parts)
        except BadSyntax as error:
            parts.append(Substitution("$(", [Unparsed(text, str(error))], quoted=True))
        return parts

    def _inner(self, text: str) -> Self:
        return type(self)(text, self.depth)

    def _lines_before(self, delimiter: str, strips_tabs: bool, expands: bool) -> str:
        text, start = self.text, self.at
        position = start
        while position < len(text) and (found := text.find(delimiter, position)) >= 0:
            line_start = max(start, text.rfind("\n", 0, found) + 1)
            position = text.find("\n", found) + 1 or len(text)
            line = text[line_start:position].removesuffix("\n")
            line = line.lstrip("\t") if strips_tabs else line
            if expands and text.endswith("\\\n", start, line_start) and not text.endswith("\\\\\n", start, line_start):
                continue
            if line == delimiter or (self.in_substitution and line.startswith(f"{delimiter})")):
                self.at = position if line == delimiter else found + len(delimiter)
                return text[start:line_start]
        self.at = len(text)
        return text[start:]

    def _unquoted(self, ordinary: LazyPattern, parts: list[Part]) -> None:
        text = self.text
        while True:
            if run := self.match(ordinary):
                parts.append(run[0])
            char = text[self.at : self.at + 1]
            if char == "'":
                end = text.find("'", self.at + 1)
                if end < 0:
                    raise BadSyntax("a `'` is not closed")
                parts.append(Quoted(text[self.at + 1 : end]))
                self.at = end + 1
            elif char == '"':
                self._double_quoted(parts)
            elif char == "\\":
                escaped = text[self.at + 1 : self.at + 2]
                self.at += 1 + len(escaped)
                if escaped != "\n":
                    parts.append(Quoted(escaped or "\\"))
            elif char == "$" and (ansi := self.match(_ANSI_QUOTED)):
                parts.append(Quoted(unescape(ansi[1])))
            elif text.startswith('$"', self.at):
                self.at += 1
            elif char in ("$", "`"):
                parts.append(self._expansion(quoted=False))
            else:
                return

    def _double_quoted(self, parts: list[Part]) -> None:
        self.at += 1
        if self.take('"'):
            parts.append(Quoted(""))
            return
        self._quoted(_IN_QUOTES, '$`\\"', parts)
        if not self.take('"'):
            raise BadSyntax('a `"` is not closed')

    def _quoted(self, ordinary: LazyPattern, escapable: str, parts: list[Part]) -> None:
        while True:
            if run := self.match(ordinary):
                parts.append(Quoted(run[0]))
            char = self.text[self.at : self.at + 1]
            if char == "\\":
                escaped = self.text[self.at + 1 : self.at + 2]
                self.at += 1 + len(escaped)
                if escaped != "\n":
                    parts.append(Quoted(escaped if escaped in escapable else char + escaped))
            elif char in ("$", "`"):
                parts.append(self._expansion(quoted=True, in_double_quotes='"' in escapable))
            else:
                return

    def _parenthesized(self, parts: list[Part]) -> None:
        """Arithmetic, or the group of an extended glob such as `@(a|b)`."""
        depth = 0
        while parenthesis := self.match(_PARENTHESIS):
            parts.append(parenthesis[0])
            depth += 1 if parenthesis[0] == "(" else -1
            if not depth:
                return
            if depth > _MAX_DEPTH:
                raise LimitReached(TOO_DEEP)
            self._unquoted(_IN_PARENTHESES, parts)
        raise BadSyntax("`)` is missing")

    def _expansion(self, quoted: bool, in_double_quotes: bool = False) -> Part:
        if self.text[self.at] == "`":
            return self._backticks(quoted, in_double_quotes)
        if self.text.startswith("$(", self.at):
            self.at += 1
            if self.text.startswith("((", self.at) and (number := self.arithmetic()):
                return number
            self.at -= 1
            return self._substitution("$(", quoted)
        self.at += 1
        if self.take("{"):
            return self._braced(quoted)
        if old_style := self.match(_BRACKETED):
            return Computed(self.expanding(old_style[1]), is_number=True)
        if name := self.match(_NAME):
            return Parameter(name[0], quoted)
        return Quoted("$")

    def _backticks(self, quoted: bool, in_double_quotes: bool) -> Substitution:
        found = self.match(_BACKTICKS)
        if not found:
            raise BadSyntax("a backtick is not closed")
        text = re.sub(r'\\([$`\\"])' if in_double_quotes else r"\\([$`\\])", r"\1", found[1])
        with self.nested():
            return Substitution("`", self._inner(text).script(), quoted)

    def _substitution(self, opener: str, quoted: bool) -> Substitution:
        outside = self.heredocs, self.in_substitution
        self.heredocs, self.in_substitution = [], True
        self.at += 2
        body = self.body(")")
        self.expect(")")
        self.heredocs, self.in_substitution = outside[0] + self.heredocs, outside[1]
        return Substitution(opener, body, quoted)

    def _braced(self, quoted: bool) -> Part:
        head = self.match(_BRACED)
        assert head
        prefix, name, index, operator = head.groups()
        argument: list[Part] = []
        with self.nested():
            self._unquoted(_IN_BRACES, argument)
        self.expect("}")
        if prefix == "!" and name and index == "@" and not (operator or argument):
            return Parameter(name, quoted, prefix, index=index)
        if prefix or not name or (argument and not operator):
            return Computed(argument, is_number=prefix == "#")
        return Parameter(name, quoted, operator or "", argument, index)


def simplified(parts: list[Part]) -> Word:
    """Plain text, if there is nothing to expand."""
    texts = []
    for part in parts:
        if isinstance(part, Quoted):
            texts.append(part.text)
        elif isinstance(part, str) and (part in ("[", "{}") or _EXPANDING.isdisjoint(part)):
            texts.append(part)
        else:
            return parts
    return "".join(texts)


_EXPANDING = frozenset("*?[{~(")
