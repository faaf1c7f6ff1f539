"""The secret at a site, if its name does announce one: a string, a list, a block or a bare value."""

import re
import sys

from audit.redact import values
from audit.redact.detector import MARGIN, QUOTED, Span, compiled, fits, line_before
from audit.redact.names import Secrecy
from audit.redact.site import Site
from audit.redact.unquoted import unquoted_secret

_TAKES_NAME_AND_VALUE = r"(?i).*(?:define|env\w*|get|set\w*|put|header|fill|type)\( ?.#?"

# What a value can be.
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


def secrets_at(name: str, secrecy: Secrecy, start: int, separator: re.Match[bytes]) -> list[Span]:
    site = Site(name, secrecy, start, separator)
    if not _announces(site):
        return []
    return [span for span in _value(site) if site.admits(site.data[slice(*span)])]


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
    return [] if is_code or is_sentence or site.is_harmless(value) else [(start, end)]


def _closes_a_string(data: bytes, quote: int) -> bool:
    """As in `read -p "Password: " answer`."""
    return data[quote + 1] in b" ),;.+\"'" and line_before(data, quote).count(data[quote]) % 2 == 1
