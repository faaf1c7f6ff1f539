"""Secrets that a name announces: in assignments, options, headers, URLs, configuration files, code and prose."""

import re
import sys
from collections.abc import Sequence

from audit.redact import values
from audit.redact.detector import MARGIN, QUOTED, Span, compiled, fits, line_before
from audit.redact.names import Names, Secrecy
from audit.redact.site import Site
from audit.redact.unquoted import unquoted_secret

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
_TAKES_NAME_AND_VALUE = r"(?i).*(?:define|env\w*|get|set\w*|put|header|fill|type)\( ?.#?"

# What a value can be.
_LONG_ENOUGH = r"""["']\S{12}|\W{0,4}[^\s(.]{12}"""  # to be random
_SCHEME = r"""(?x) (?i:bearer|basic|digest|token|negotiate|ntlm|apikey|bot|ssws) [ ]+ | pass:
    | (?:P\w\wAPIToken=)? [\w.-]{1,80}+ @\w{1,20}+ ! [\w.-]{1,80}+ [=:]"""
_ANY_SCHEME = r"[A-Za-z-]{2,24}+[ ](?!\w+://)(?=\$|[\w+/=.:-]{12})"  # vendors name their own
_STRING = rf"""[bfru@$]{{0,2}}(?:"{{3}}\s*+((?>[^"]++|"(?!""))++)"{{3}}|{QUOTED}|`([^\s`]++)`|&quot;([^&\n]++)&quot;)"""
_COLLECTION = r"\[[^\[\](]{1,4000}+\]|\{[^{}(]{1,4000}+\}|\([^()]{1,400}+\)"
_REST_OF_LINE = r"(?=[^ \t-\r<>]{12,128}+\r?(?:\n|\Z))(?>[^\s<>&;,]++|[&;,](?![A-Za-z][a-z]{2,20}=))++(?![^\r\n])"
_YAML_BLOCK = rf"[|>][-+]?[ ]*+\r?\n{MARGIN}([ \t]++)(\S[^\r\n]*+(?>\r?\n{MARGIN}\1[^\r\n]*+)*+)"
_YAML_LIST = rf"\r?\n{MARGIN}([ \t]*+-[ ])(?![\w.-]++:)(\S[^\r\n]*+(?>\r?\n{MARGIN}\1[^\r\n]*+)*+)"

_BEFORE_NO_SECRET: tuple[bytes, ...] = (b"/", b"${", b":param ", b"nexpected ", b"gpg: ")
_BEFORE_NO_SECRET += tuple(b"kubectl %b " % verb for verb in (b"get", b"describe", b"edit", b"delete"))
_ABOUT_A_SECRET = r"(?:required|nullable|sometimes)\|.*|[A-Z_]+_(?:PASSWORD|TOKEN|SECRET|KEY)|Password:?"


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
        spans = _secrets(Site(name, secrecy, start, separator))
        return spans, spans[-1][1] if spans else end


def _secrets(site: Site) -> list[Span]:
    if not _announces(site):
        return []
    return [(start, end) for start, end in _value(site) if site.admits(site.data[start:end])]


def _announces(site: Site) -> bool:
    if site.form == "tight":
        return not site.lead.endswith(b"alias ")
    if site.form == "element":
        return site.lead.endswith((b"<", b":", b'name="', b'key="', b">", b"."))
    if site.form == "cell" and b"\n" in site.separator:
        return site.is_option
    if site.separator == b"(":
        return site.name.lower().startswith(("set", "with"))
    if site.form == "argument":  # but no list of words
        return site.name.startswith("--") or fits(_TAKES_NAME_AND_VALUE, site.lead)
    if site.form == "sentence" and b" to" in site.separator:
        return site.name.lower() != "pass"
    is_label = site.name == "PASS" or (site.name == "auth" and site.separator == b":" and _names_a_part(site))
    return site.form == "fallback" or not (is_label or site.lead.endswith(_BEFORE_NO_SECRET))


def _names_a_part(site: Site) -> bool:
    """As in `auth:api` and `auth:9000`."""
    return bool(site.value_matches(r"(?:[a-z]{1,8}|\d{1,5})(?![\w!#%@])"))


def _scheme(site: Site, start: int, end: int = sys.maxsize) -> re.Match[bytes] | None:
    usual = compiled(_SCHEME).match(site.data, start, end)
    if usual or not site.name.lower().endswith("authorization"):
        return usual
    return compiled(_ANY_SCHEME).match(site.data, start, end)


def _value(site: Site) -> list[Span]:
    may_go_on_below = site.form == "loose" and site.secrecy is Secrecy.ALWAYS
    if may_go_on_below and (block := site.value_matches(_YAML_BLOCK)):
        return [block.span(2)]
    if may_go_on_below and site.is_password and (items := site.value_matches(_YAML_LIST)):
        return [items.span(2)]
    scheme, rest = _scheme(site, site.value_start), site.value_matches(_REST_OF_LINE)
    if rest and not scheme and site.starts_line and values.looks_generated(rest[0]):
        return [rest.span()]
    if site.form in ("loose", "tight") and (collection := site.value_matches(_COLLECTION)):
        strings = compiled(QUOTED + r"(\s*(?::|=>))?").finditer(site.data, *collection.span())
        if values_of_collection := [string for string in strings if not string[4]]:
            return [span for string in values_of_collection for span in _quoted_secret(site, string)]
    if site.form != "element" and (string := site.value_matches(_STRING)):
        return _quoted_secret(site, string)
    if site.value_matches(r"<[\w -]{1,40}>"):  # a placeholder of several words
        return []
    if skipped := scheme or site.value_matches(r"""["'](?=\w)"""):  # a quote that never closes
        site.value_start = skipped.end()
    return unquoted_secret(site, has_scheme=bool(scheme)) + (_after_a_user(site) if scheme else [])


def _after_a_user(site: Site) -> list[Span]:
    """As in `Bearer USER SECRET`."""
    second = site.value_matches(r"""[\w.@-]{1,80}+[ ]([^\s"'`\\]{1,300}+)(?![^\r\n"'`\\])""")
    return [second.span(1)] if second and values.looks_like_password(second[1]) else []


def _quoted_secret(site: Site, string: re.Match[bytes]) -> list[Span]:
    start, end = string.span(string.lastindex or 0)
    opening = site.data[string.start() : start]
    if _closes_a_string(site.data, start - 1) or (opening == b"`" and site.form in ("tight", "blank")):
        return []
    if scheme := _scheme(site, start, end):
        start = scheme.end()
    value = site.data[start:end]
    is_stated = site.is_option or site.is_directive or (site.is_password and site.form != "cell")
    if site.is_loosely_tied and not is_stated:
        return [(start, end)] if values.looks_like_password(value) else []
    is_template = b"f" in opening and b"{" in value
    is_sentence = b" " in value and value[:1].isupper() and values.is_prose(value)
    is_code = is_template or values.is_keyword(value) or fits(_ABOUT_A_SECRET, value)
    return [] if is_code or is_sentence or values.is_harmless(value) else [(start, end)]


def _closes_a_string(data: bytes, quote: int) -> bool:
    """As in `read -p "Password: " answer`."""
    return data[quote + 1] in b" ),;.+\"'" and line_before(data, quote).count(data[quote]) % 2 == 1
