"""Perl and awk, by their tokens: strings, variables, calls and the functions that hold them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audit.shell.languages import forms
from audit.shell.languages.forms import NOTHING, RUN_BY_A_SHELL, Assign, Block, Call, Form, Items, Join, Member, Name
from audit.shell.scanner import unescape

_TOKEN = r"""(?sx)
    (?P<skipped> [ \t\r]++ | \#[^\n]*+ | (?<=\n)=[a-z].*?(?:\n=cut|\Z) | \n__END__\b.*
      | (?:s|tr|y) (?P<mark>[/|\#!]) (?: (?>(?!(?P=mark))[^\\\n]|\\.){0,500}+ (?P=mark) ){2} | (?:m|qr)(?=/) )
  | (?P<quoted> "(?>[^"\\]|\\.)*+"? | '(?>[^'\\]|\\.)*+'? | `(?>[^`\\]|\\.)*+`?
      | q[qwx]?(?: \([^)]*+\)? | \{[^}]*+\}? | \[[^\]]*+\]? | /[^/]*+/? ) )
  | (?P<variable> [$@]\w++ )
  | (?P<word> \w++(?>::\w++)*+ )
  | (?P<sign> -> | [=!<>]= | =[~>] | \|\| | . )
"""
_PATTERN = r"/(?>[^/\\\n]|\\.){0,500}+/"
_CLOSING = {"(": ")", "{": "}", "[": "]"}
_ENDING = frozenset({",", ";", ")", "}", "]", "", "or", "and", "if", "unless", "for", "foreach"})


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def parse_perl(text: str) -> Form:
    return _Parser(text, is_awk=False).block("")


def parse_awk(text: str) -> Form:
    return _Parser(text, is_awk=True).block("")


def _tokens(text: str, is_awk: bool) -> Iterator[_Token]:
    token, pattern = re.compile(_TOKEN), re.compile(_PATTERN)
    position, line, follows_a_value = 0, 1, False
    while found := (not follows_a_value and pattern.match(text, position)) or token.match(text, position):
        if found[0] == "\n" and is_awk:
            yield _Token("sign", ";", line)
        elif found.lastgroup not in ("skipped", None) and found[0] != "\n":
            yield _Token(found.lastgroup or "", found[0], line)
        if found.lastgroup != "skipped":
            follows_a_value = found.lastgroup != "sign" or found[0] in ")]"
        position, line = found.end(), line + found[0].count("\n")


class _Parser:
    def __init__(self, text: str, is_awk: bool) -> None:
        self._rest, self._is_awk = _tokens(text, is_awk), is_awk
        self._next = _Token("", "", 0)
        self._take()

    def _take(self) -> _Token:
        taken, self._next = self._next, next(self._rest, _Token("", "", 0))
        return taken

    def _skips(self, text: str) -> bool:
        return self._next.text == text and bool(self._take())

    def block(self, closing: str) -> Block:
        parts: list[Form] = []
        while self._next.text and not self._skips(closing):
            if self._next.text in ("for", "foreach") and not self._is_awk:
                parts.append(self._loop())
            elif self._next.text in _ENDING:
                self._take()
            else:
                parts.append(self._expression())
        return Block(parts)

    def _loop(self) -> Form:
        self._take()
        self._skips("my")
        name = self._take().text if self._next.kind == "variable" else "$_"
        items = Items([forms.Spread(each) for each in self.block(")").parts]) if self._skips("(") else NOTHING
        return forms.Loop(Name(name), items, self.block("}") if self._skips("{") else NOTHING)

    def _expression(self) -> Form:
        """Terms that are joined; with any other operator among them, the value is not known."""
        self._skips("my") or self._skips("our")
        parts: list[Form] = []
        is_joined, line = True, self._next.line
        while self._next.text not in _ENDING:
            if self._skips("="):
                return Assign((NOTHING, *parts)[-1], self._expression())
            if self._is_awk and self._skips("|"):
                return _piped(Join(parts), self._expression(), line)
            if self._next.kind == "sign" and self._next.text not in _CLOSING:
                is_joined &= self._take().text == "."
            elif self._skips("{"):
                return Block([*parts, self.block("}")])
            elif isinstance(term := self._term(), forms.Function):
                return term
            else:
                parts.append(term)
        if len(parts) == 1:
            return parts[0]
        return Join(parts) if is_joined else Block(parts)

    def _term(self) -> Form:
        token = self._take()
        if token.kind == "quoted":
            return self._string(token)
        if token.text in _CLOSING:
            parts = self.block(_CLOSING[token.text]).parts
            return parts[0] if len(parts) == 1 and token.text == "(" else Items(parts)
        if token.text in ("sub", "function"):
            return self._function()
        if token.text.isdigit() or (self._is_awk and token.text == "print"):
            return token.text.removeprefix("print")
        form: Form = Name(token.text.replace("::", "."))
        if token.text == "$ENV" and self._skips("{"):
            return Member(form, self._take().text.strip("'\"")) if self._next.kind else form
        form = form if self._next.text == "->" else self._called(form, token)
        while self._skips("->"):
            form = self._called(Member(form, self._take().text), token) if self._next.kind == "word" else NOTHING
        return form

    def _called(self, form: Form, token: _Token) -> Form:
        if (token.kind == "word" or isinstance(form, Member)) and self._skips("("):
            return Call(form, self.block(")").parts, token.line)
        if token.kind != "word" or self._is_awk:
            return form
        args: list[Form] = []
        while self._next.kind in ("quoted", "variable") or self._next.text == "glob":
            args.append(self._expression())
            if not self._skips(","):
                break
        return Call(form, args, token.line)

    def _function(self) -> Form:
        name = self._take().text if self._next.kind == "word" else ""
        parameters = self.block(")").parts if self._skips("(") else ()
        body = self.block("}") if self._skips("{") else NOTHING
        return forms.Function(name, [Assign(each, NOTHING) for each in parameters], body)

    def _string(self, token: _Token) -> Form:
        opening = re.match(r"q[qwx]?.|.", token.text, re.DOTALL)
        assert opening
        style, inside = opening[0][:-1] or opening[0], token.text[opening.end() : -1]
        if style == "qw":
            return Items(inside.split())
        if style in ("'", "q"):
            return inside
        pieces = [inside] if self._is_awk else re.split(r"(?<!\\)\$\{?(\w+)\}?", inside)
        text = Join([Name(f"${piece}") if odd % 2 else unescape(piece) for odd, piece in enumerate(pieces)])
        return Call(RUN_BY_A_SHELL, [text], token.line) if style in ("`", "qx") else text


def _piped(left: Form, right: Form, line: int) -> Form:
    """awk's `"command" | getline`, and `print text | "command"`."""
    if Name("getline") in (right.parts[:1] if isinstance(right, Join | Block) else [right]):
        return Call(RUN_BY_A_SHELL, [left], line)
    return Call(RUN_BY_A_SHELL, [right, forms.Table([("input", left)])], line)
