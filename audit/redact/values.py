"""What a value looks like: a secret, a reference to one, code or prose."""

import re

from audit.redact.detector import MAX_JUDGED_BYTES, Span, compiled, fits

_REFERENCE = r"""(?x)
    \\?\$ (?: (?:[A-Z_][A-Z0-9_]*+ | [a-z_]++(?>[A-Z][a-z]++)*+\d?) (?:[/:$\[{].*|->.*)? | \d | env:\w+ | [{(].* )
  | [#]?\{[{$%].* | [#]?\{[\w.\[\]'"!]*\} | <[\w .:<>-]+> | <%.* | %[\w.]+% | %\{.* | %env\(.*
  | `\S*[ ].* | \[(?i:redacted|filtered|hidden)\]? | \((?:sensitive|hidden|none).* | (?:op|vault)://.* | !\w+[ ].*
  | (?> (?:%(?:\(\w+\))?[sr] | \{\w*\}) :? )++ | @[\w.]+@
  | \W{0,3} | \*+ | \.[*+].* | [xX]{3,} | (?i:your)[_-].* |"""
_PATH = r"""(?x) (?:~|\.{0,2}) / [a-z_.-]++ (?>/[\w.@-]++)*+ /?
  | [\w./-]+ \. (?:pem|key|txt|json|ya?ml|conf|env|php|py|js|ts|sh|md|sql|csv|log|gz|zst|zip|png|jpg|pdf)"""
_ALGORITHM = (
    r"(?i)(?:[a-z]+[-_])*(?:sha|md|aes|rsa|[hre]s|utf|base|oauth|argon|pbkdf|ed|x|v|tlsv?|python)-?\d[\w.-]{0,6}"
)
_VERSION_OR_DATE = r"\d{4}-\d\d-\d\d(?:T.*)?|[~^]\d+\.[\w.-]+|\d{1,2}\.\d{1,2}\.\d{1,2}|\d:\d+\.\d[\w.+~-]*"
_DIGEST = r"sha256:[0-9a-f]+"
_MIXED_WORD = r"(?=[^\d!@#$%^&*]*+.)(?=.*?[A-Za-z]{2})(?=.*?(?:\d|\w[!@#$%^&*]))[^\s/=(\[{\\]{7,}"
_TOKEN_CHARACTERS = r"[\w+/=.:~%|!@#$^&*-]+"
_UNBROKEN_RUN = r"(?=\D*+\d)(?=.*?[A-Za-z])(?:[a-z\d]+|[A-Z\d]+=*|[\da-f-]{36}|[A-Za-z\d+]{32,}|[A-Za-z\d+/]{32,}=+)"
_SIGNS_AND_BOTH_CASES = r"""(?=[^A-Z]*+[A-Z])(?=[^a-z]*+[a-z])(?=\w*+\W)[^\s"'`\\\x80-\xff]+"""
_PIECE = r"[a-z]++|[A-Z][a-z]++|[A-Z]+(?![a-z])|\d++|[^\w./:=-]"
_PIECE_OR_SIGN = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|."

# Words that no one takes for a password, and that follow `password:` in code, settings and messages.
_KEYWORDS = set(
    b"""true false yes no on off none null nil undefined required optional enabled disabled str string int integer
    bool boolean bytes any number object text varchar write read include omit same-origin inherit hashed value files
    compat basic bearer digest oauth oauth2 ldap jwt latest return secretstr""".split()
)
_PROSE = set(
    b"""a an the this that these your our its it is are was be been has have not to of for from in with by and or if
    when updated unchanged please enter must should can cannot will use see no only too also now still here there set
    same empty blank wrong right correct incorrect invalid valid expired missing unknown ok okay failed error denied
    permission command weak strong short long fine good bad secure safe new old der die das ein eine ist nicht und
    oder bitte falsch""".split()
)


def is_reference(value: bytes) -> bool:
    """A variable, a substitution or a placeholder gives nothing away, and says where the secret came from."""
    return fits(_REFERENCE, value) and not looks_generated(value)


def secret_of(match: re.Match[bytes]) -> list[Span]:
    """The last group that matched or else the whole match, unless it is a mere reference."""
    group = match.lastindex or 0
    return [] if is_reference(match[group]) else [match.span(group)]


def is_keyword(value: bytes) -> bool:
    return value.lower() in _KEYWORDS


def is_harmless(value: bytes) -> bool:
    return is_reference(value) or fits(_PATH, value) or fits(_VERSION_OR_DATE, value) or fits(_DIGEST, value)


def is_prose(value: bytes) -> bool:
    """A common word, or words of which some are common, as those of `correct horse battery staple` are not."""
    words = [word.strip(b".,:;!?()") for word in value[:MAX_JUDGED_BYTES].lower().split()]
    common = sum(word in _PROSE for word in words)
    return common * 4 > len(words) or (common > 0 and (value[:1].isupper() or len(words) > 4))


def looks_generated(value: bytes) -> bool:
    """As from a password manager: so choppy that its brackets and dollar signs cannot be code."""
    if not 12 <= len(value) <= 128 or not fits(_SIGNS_AND_BOTH_CASES, value):
        return False
    return len(compiled(_PIECE_OR_SIGN).findall(value)) * 1.75 > len(value)


def looks_random(value: bytes) -> bool:
    """Long, and changing between letters, digits and signs more often than words, paths and code do."""
    value = value[:MAX_JUDGED_BYTES]
    if looks_generated(value):
        return True
    if len(value) < 16:
        return False
    if not fits(_TOKEN_CHARACTERS, value):  # such as a salt of WordPress
        return len(set(value)) >= 36 and len(set(value)) * 2 > len(value) and value.count(b" ") < 5
    return b"://" not in value and (_is_choppy(value) or fits(_UNBROKEN_RUN, value)) and not fits(_PATH, value)


def _is_choppy(value: bytes) -> bool:
    between, pieces = compiled(_PIECE).subn(b"", value)
    return pieces >= 6 and len(value) - len(between) < 3.2 * pieces


def looks_like_password(value: bytes) -> bool:
    """One word that mixes letters with digits or signs, as people make passwords, or a random one."""
    return looks_random(value) or (fits(_MIXED_WORD, value) and not fits(_PATH, value) and not fits(_ALGORITHM, value))
