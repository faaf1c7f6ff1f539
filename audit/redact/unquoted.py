"""A value without quotes: a secret in `password = swordfish`, code in `token = next(tokens)`, and often mere prose."""

from audit.redact import values
from audit.redact.detector import MARGIN, Span, compiled, fits
from audit.redact.phrases import phrase_from
from audit.redact.site import Site

_MOST_BYTES_JUDGED = 400

# How far a value reaches.
_UNBROKEN = r"""(?> [^ \t-\r"'`&;,\\]++ | \\[^nrt"'\s] | ["'](?=\w{3})
    | [&;,] (?! [\w.-]{1,40}= | \w{1,20}[ ]\w{1,20}= | [\s&"'] | \Z ) )++"""
_WORD = f"(?x) {_UNBROKEN}"
_LINE = r"(?>[^\s\\]++|\\[^nr\n]|[ ]++(?=[^\s#;(|])(?![\w.-]{1,40}[:=]|//|--))++"
_ELEMENT = r"(?>[^<>\s\]]++|\](?!\]>)|[ ](?=[^<\s]))++(?=\s{0,40}</|\]\]>)"
_FIELD = rf"""(?x) (?> [^\s"'`;\\=]++ [ ] ){{1,8}}+ [^\s"'`;\\=]++ (?=[;"']) | {_UNBROKEN}"""
_DEFAULT = r"[^\s}]++"
_COOKIES = r"""[\w.-]{1,80}+=[^\r\n"'\\]++"""

# Where no shell is at work, and so a blank need not end the value.
_IN_A_CONNECTION_STRING = r"(?i).*\b(?:server|host|data source|database|initial catalog|uid|user id|user)=[^;=]++;"
_IN_A_PROPERTY = r"(?>[a-z][\w-]*+\.)++"

_EXTENTS: dict[str | None, str] = {"element": _ELEMENT, "fallback": _DEFAULT}

_EXPRESSION = r"""(?x) (?: await | new | lambda | not | function | async | yield | typeof ) \b .*
  | [!&*]? [$@\\]? [A-Za-z_][\w.:>\\?-]* [(\[<] (?: ["'$\s)\]].* | [\w.,:=|\s$"'\[-]* (?:[)\]](?!\w)|>).* | [a-z_.]*,? )
  | (?: self|this|os|process|env|args|options|opts|config|settings|request|req|res|data|params|user|var|local|secrets )
    \.[\w.]+ .* | !? [(\[{] [\s"'\w.]* (?:[ ].*)?"""
_STARTS_LIKE_CODE = r"[!&*:-]?[A-Za-z_][\w.]*+(?:[ ,;)\[(<?:!-].*)?|[(\[{/].*|0x\w+|\d+ .*"
_NAME_OF_A_SECRET = r"(?:\w+[._])?(?:password|passwd|token|secret|key)|[a-z]+(?:Password|Token|Secret|Key)"
_ASSIGNS_VARIABLE = r".*(?:\$|self\.|this\.|exports\.|->|\b(?:const|let|var) )"

# Where a mere blank separates name and value: .netrc, a Dockerfile, redis.conf, a switch's configuration.
_BEFORE_DIRECTIVE = r"""(?x) .* (?: \b(?: login[ ]\S+ | ENV | [Ss]et[Ee]nv | \w+_param | enable | stats | connect[ ]\S+
    | username[ ]\S+(?:[ ]privilege[ ]\d+)? | (?:config|configure)[ ]set ) [ ] | _password[ ] | wifi-sec\. )"""
_INDENTATION = rf"{MARGIN}[ \t]*"
_ADJECTIVE = r".*(?:ed|ing|ly|ble|ent|ive|ic|al|en|ory|less)|.{,5}"


def unquoted_secret(site: Site, has_scheme: bool) -> list[Span]:
    """A long value is judged by its start, and read to its end only if it is a secret: that keeps the time linear."""
    extent = compiled(_WORD if has_scheme else _extent(site))
    horizon = len(site.data) if site.form == "element" else site.value_start + _MOST_BYTES_JUDGED  # a tag ends it
    match = extent.match(site.data, site.value_start, horizon)
    if not match or values.is_reference(match[0]):
        return []
    if _starts_a_passphrase(site, match[0], match.end()):
        return [match.span()]
    value = match[0].rstrip(_punctuation(site))
    first = value.partition(b" ")[0]
    is_count = not site.is_password and fits(r"-?\d{1,3}", first.rstrip(b","))
    if is_count or site.is_harmless(value) or values.is_keyword(first.partition(b"|")[0].rstrip(b".,;")):
        return []
    if first != value and values.looks_like_password(first) and values.is_prose(value):
        value = first  # `password: hunter22 is the old one`
    end = match.start() + len(value)
    if site.is_loosely_tied:
        is_secret = values.looks_like_password(value) or _is_stated(site, value, end)
    elif site.form in ("element", "fallback"):
        is_secret = True
    else:
        is_secret = not _is_code(site, value, end) and not _is_prose(site, value, end)
    if not is_secret or not site.admits(value):
        return []
    if len(value) > _MOST_BYTES_JUDGED // 2 and (whole := extent.match(site.data, site.value_start)):
        value = whole[0].rstrip(_punctuation(site))
    word = match.start(), match.start() + len(value)
    return [word, *phrase_from(site, word)]


def _starts_a_passphrase(site: Site, word: bytes, end: int) -> bool:
    """Even a common word does, before an escaped blank."""
    is_set = site.is_password and (site.is_option or site.form == "tight")
    return is_set and site.data.startswith(b"\\ ", end) and not site.is_harmless(word)


def _extent(site: Site) -> str:
    if site.form == "tight" and site.lead.endswith(b";") and fits(_IN_A_CONNECTION_STRING, site.lead):
        return _FIELD
    if site.form == "tight" and site.lead.endswith(b".") and fits(_IN_A_PROPERTY, site.lead):
        return _LINE
    if site.form != "loose":
        return _EXTENTS.get(site.form, _WORD)
    if site.name.lower().endswith("cookie"):
        return _COOKIES
    return _LINE if site.starts_line else _WORD


def _punctuation(site: Site) -> bytes:
    if site.form == "element":
        return b""
    if site.is_loosely_tied:
        return b".,;:)?|*" if site.form == "cell" else b".,;:)?"
    return b",)" if site.form == "tight" else b",;)]}"


def _is_stated(site: Site, word: bytes, end: int) -> bool:
    """Whether a plain word, after a mere blank or after `is`, is the secret itself."""
    if site.is_option or site.is_directive:
        return not values.is_prose(word)
    if site.form == "sentence":
        ends_clause = compiled(r"[.,;]|\s*(?:\n|\Z)| (?:and|und) ").match(site.data, end)
        is_plain = values.is_prose(word) or fits(_ADJECTIVE, word)
        return site.is_password and b" to" not in site.separator and bool(ends_clause) and not is_plain
    ends_line = site.name == "password" and compiled(r"[ \t\r]*(?:\n|\Z)").match(site.data, end)
    is_directive = (ends_line and fits(_INDENTATION, site.lead)) or _follows_a_directive(site.lead)
    return bool(is_directive) and not values.is_prose(word)


def _follows_a_directive(lead: bytes) -> bool:
    last_words = b" ".join(lead.rsplit(b" ", 5)[-5:])
    return lead.endswith((b" ", b".")) and fits(_BEFORE_DIRECTIVE, last_words)


def _is_code(site: Site, value: bytes, end: int) -> bool:
    if fits(_EXPRESSION, site.data[site.value_start : end + 1].rstrip()) or fits(_EXPRESSION, value):
        return not values.looks_random(value)
    is_password = values.looks_like_password(value) and b"_" not in value and b"." not in value
    is_literal = site.is_environment_variable or site.is_option or is_password or values.looks_random(value)
    if is_literal or not fits(_STARTS_LIKE_CODE, value):
        return False
    if fits(_ASSIGNS_VARIABLE, site.lead[-10:]):
        return True
    is_argument = compiled(r"[,;)]| ?\}").match(site.data, end) is not None
    if site.form == "tight":
        is_in_list = site.lead.endswith((b"(", b", ")) and (b"(" in site.lead or site.is_in_code)
        return is_in_list or (site.lead.isspace() and site.data.startswith((b",", b")"), end))
    if fits(_NAME_OF_A_SECRET, value) and (is_argument or b"=" in site.separator):
        return True
    if is_argument:
        return site.lead.isspace() or site.is_in_code
    return site.is_in_code and not (site.is_password and value.isalpha() and value.islower())


def _is_prose(site: Site, value: bytes, end: int) -> bool:
    goes_on = value.isalpha() and not site.is_password and compiled(r" [a-z]+\b(?![:=])").match(site.data, end)
    return b":" in site.separator and bool(goes_on or values.is_prose(value))
