"""What follows the first word in `PASSWORD=one two`: the rest of a passphrase, or to a shell a command."""

from collections.abc import Iterable, Iterator

from audit.redact.detector import Guess, Span, compiled, fits
from audit.redact.site import Site

_CHOSEN_BY_PEOPLE = r"(?i).*(?:passw|passphrase|kennwort|psk|secret$|pass$|pwd?$).*"
_QUOTES = (b'"', b"'")
_ESCAPED_WORDS = r"""(?x) (?> [^ \t-\r"'`\\;|&<>()]++ | \\[^nrt"'\t-\r] )++"""
# No option, path, variable or operator is among them, and they fill the line or the string.
_PLAIN_WORDS = r"""(?x) (?> [ ] (?![-\#]) (?> [^ \t-\r"'`\\=;|&<>$()/]++ | '(?=\w) )++ ){1,20}+
    (?= \\?["'] | \\[rn] | [ \t]*+ (?: [\r\n\#] | \Z ) )"""
_TAKING_TEXT = r"""(?x) (?: [ ]-e | --env | Environment | --from-literal | \becho ) [ =] \\?["'] \Z
    | \b(?:echo|printf) [ ] ["'] [^"'\n]*+ \Z
    | \b(?:cat|tee) [ ] [^\n<]{0,200}+ << [-"' ]*+ (\w++) (?> (?!\n\1\n) [\s\S] )*+ \Z"""
_LOOKED_BACK_BYTES = 400
_LIKE_A_PROGRAM = r"""(?x) [a-z][a-z\d]*+[_.-]\w.* | python[\d.]* | mysql\w* | bash | sh | sudo | ssh | psql | mariadb
    | docker | kubectl | restic | borg | npm | npx | php | pytest"""


def with_escaped_blanks(data: bytes, spans: Iterable[Span]) -> Iterator[Span]:
    """To a shell, a blank behind a backslash ends no word, whatever has given its start away."""
    followed = range(0)  # once is enough, and keeps the time linear
    for span in spans:
        yield span
        start, end = span
        is_escaped = data.startswith(b"\\ ", end) and end not in followed
        if is_escaped and (rest := compiled(_ESCAPED_WORDS).match(data, end)):
            followed = range(end, rest.end())
            yield start, rest.end()


def phrase_from(site: Site, word: Span) -> list[Span]:
    """The word stays a secret of its own, so that it is recognised where it turns up alone."""
    start, end = word
    rest = compiled(_PLAIN_WORDS).match(site.data, end) if site.form == "tight" else None
    if not rest or not fits(_CHOSEN_BY_PEOPLE, site.name.encode()):
        return []
    is_quoted = site.lead.endswith(_QUOTES)
    if site.is_option:
        return [(start, rest.end())] if is_quoted else []
    stands_alone = is_quoted or site.lead.endswith(b"\\n") or site.starts_line
    if not stands_alone or fits(_LIKE_A_PROGRAM, rest[0].split()[0]):
        return []
    return [(start, rest.end()) if _is_text(site) else Guess((start, rest.end()))]


def _is_text(site: Site) -> bool:
    """Also within a command line."""
    earliest = max(0, site.start - _LOOKED_BACK_BYTES)
    return compiled(_TAKING_TEXT).search(site.data, earliest, site.start) is not None
