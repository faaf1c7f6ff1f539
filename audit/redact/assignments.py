"""Secrets that a name announces: in assignments, options, headers, URLs, configuration files, code and prose."""

from collections.abc import Sequence

from audit.redact.detector import MARGIN, Span, compiled
from audit.redact.names import Names, Secrecy

_NAME_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_MAX_NAME_BYTES = 80

_REST_OF_NAME = r"[\w\x80-\xff-]*+"
# What stands between a name and its value. The name of the group is the form.
_SEPARATOR = r"""(?x) (?:
    # name: PASSWORD, value: x        variable "password" { default = "x" }
    (?P<pair> \\?["']? [ \t]*+ ,? (?:\r?\n MARGIN)? \s{0,40}+
              (?<!\w) \\?["']? (?:Parameter)?[vV]alue \\?["']? [ \t]*+ [:=] [ \t]*+
            | " [ ] \{ [^{}]{0,300}? \b default [ ]*+ = [ ]*+ )
    # <password>x        <property name="password">x        <key>Password</key><string>x
  | (?P<element> (?: " | </(?:key|name)> \s{0,40}+ <(?:string|value) | [ ]\w++="[^"<>\n]{0,80}+" )? >
                 (?: <!\[CDATA\[ | \s{0,40}+ (?=[^<]) ) )
    # password: str = "x"
  | (?P<typed> (?: : [ ]*+ [&\w]{1,20}+ | [ ]string ) [ ]*+ = [ ]*+ (?=["']) )
    # ${PASSWORD:-x}        env.PASSWORD || "x"
  | (?P<fallback> :[-=] (?=[^\s}]{1,200}+\}) | ["']? [)\]]? [ ] (?:\|\||\?\?|\?:|or) [ ] (?=["']) )
    # PASSWORD=x
  | (?P<tight> = (?![=>~\s]) | (?<=[A-Z]) = (?=[=>][^\s$"']{11}) | = (?=~[^\s/]) | %3[Dd] )
    # password = x        "password": x        **Password:** x        ['password'] => x
  | (?P<loose> (?: [ ]\d | [ ][(\[][\w *]{1,30}+[)\]](?=:) | \*\* | ` | \\{0,7}+["'] | &quot; )? \]? [ \t]{0,40}+
               (?: => | := | \?= | =(?![=~]) | ::[ ] | :(?![:/]) (?:\*\*)? ) [ \t]{0,40}+ )
    # define("PASSWORD", "x")        setPassword("x")
  | (?P<argument> \\?["'] , (?:\r?\n MARGIN)? \s{0,40}+ (?:default=)? (?=\\?["']) | \( (?=["']) )
    # the password for the backup user is x
  | (?P<sentence> (?: (?:[ ]is[ ]generated)? [ ](?:for|of|für) (?:[ ][\w@.-]{1,40}+){1,3}? )?
                  (?: [ ](?:is|are|ist|lautet|to)(?:[ ]now)?:? | : | [ ](?:→|->) ) [ ] )
    # | `password` | x |        - --password, with x as the next item of the list
  | (?P<cell> (?:`|\*\*)? [ \t]{0,40}+ (?:\||│) [ ]*+ (?:\*\*)? (?![-|]) (?= [^\n|]{1,300}+ \| | [^\n]{1,300}? │ )
            | ["']? \r?\n MARGIN [ ]{0,40}+ -[ ] (?!["']?-) )
    # --password x        password | x        secret 0 x
  | (?P<blank> [ \t]{1,40}+ (?: (?:\||│) [ ]++ | [0-9][ ] )? (?![-<>|&;=]) ) )""".replace("MARGIN", MARGIN)
_LONG_ENOUGH = r"""["']\S{12}|\W{0,4}[^\s(.]{12}"""  # to be random


class Assignments:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.anchors: Sequence[str] = names.anchors

    def examine(self, data: bytes, at: int) -> tuple[Sequence[Span], int]:
        rest = compiled(_REST_OF_NAME).match(data, at)
        assert rest
        end = rest.end()
        if end - at > _MAX_NAME_BYTES:
            return (), end
        earliest = max(0, at - _MAX_NAME_BYTES)
        before = data[earliest:at].rstrip(_NAME_BYTES)
        start = earliest + len(before)
        if before[-1:] == b"\\" and data[start] in b"nrt":  # an escaped line break
            start += 1
        name = telling = data[start:end].decode(errors="replace")
        if before[-1:] == b" " and name.lower() == "key":  # `API key` and `public key` are names too
            kind = (before.rsplit(None, 1) or [b""])[-1].decode(errors="replace")
            telling = f"{kind} {name}" if kind.isalpha() else name
        if not (secrecy := self._names.secrecy(telling)):
            return (), end
        if not (separator := compiled(_SEPARATOR).match(data, end)):
            return (), end
        if secrecy is Secrecy.IF_RANDOM and not compiled(_LONG_ENOUGH).match(data, separator.end()):
            return (), end
        from audit.redact.announced import secrets_at  # few hooks get this far

        spans = secrets_at(name, secrecy, start, separator)
        return spans, spans[-1][1] if spans else end
