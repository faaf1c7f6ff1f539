"""Which secrets to know by their value. One that is also an ordinary word would blank it in every later row."""

from collections.abc import Iterable, Iterator
from itertools import chain

from audit.redact.detector import compiled, fits
from audit.redact.spellings import readings
from audit.redact.values import is_harmless, is_prose, looks_like_password, looks_random

_SHORTEST = 8
_WORD = r"""[^\s"'`;,]{8,}+"""
_PART_OF_A_URL = r"[\w+~.-]{16,}+"
_NAME = r"""(?x) _* [a-z]+\d{0,2} (?: [._:/-]+ (?:[a-z]+\d{0,2}|\d{1,2}) )+ _*    # snake_case, kebab-case, host names
    | _* [A-Z]+\d{0,2} (?: _+ (?:[A-Z]+\d{0,2}|\d{1,2}) )+ _*
    | [\w.+-]+ @ [a-z\d-]+ (?:\.[a-z\d-]+)* \.[a-z]{2,}
    | [a-z] [a-z\d-]* (?:\.[a-z\d-]+)* (?: \.[a-z]{2,} (?::\d{2,5})? | :\d{2,5} ) [.:]?
    | ~? (?:/[\w.@ -]+){2,} /?
    | [\d.:/-]+ | \w+://.* | -.* | .*\[REDACTED\].* | [\w.]+ [(\[] (?: [a-z_.]* [)\]]* | ["'].* )"""
_PLACEHOLDER = r"(?i)(?:test|my|your|some|the|dummy|fake|example|sample|new|old)?[_-]?(?:password|secret|token|key)\d?"
_PASSPHRASE = r"[A-Za-z]{3,}+(?:(?:[ ][A-Za-z]{3,}+){3,}|(?:-[A-Za-z]{3,}+){3,})"
_ABOUT_ITSELF = r"(?i).*(?:pass|secret|token|key).*"
_WITH_SIGNS = r"(?=.*[A-Za-z]{2})(?=.*\d)(?=.*[a-z])(?=.*[A-Z])\S++|(?=.*[A-Za-z]{2})(?=.*\d)[A-Za-z\d]++=++"
_UNBROKEN = r"[a-z]{16,}|\d{12,}"
_HUMP = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"


def worth_learning(secrets: Iterable[bytes]) -> Iterator[bytes]:
    """Of texts that are known to be secret. One of several words or lines, such as a private key, counts by each."""
    for secret in dict.fromkeys(chain.from_iterable(map(readings, secrets))):
        if is_distinctive(secret):
            yield secret
        elif b"://" in secret:
            yield from random_words(secret)
        else:
            yield from filter(is_distinctive, compiled(_WORD).findall(secret))


def random_words(text: bytes) -> Iterator[bytes]:
    """Of a text that may or may not be secret."""
    for word in compiled(_WORD).findall(text):
        parts = compiled(_PART_OF_A_URL).findall(word) if b"://" in word else [word]
        yield from (part for part in parts if is_distinctive(part) and (looks_random(part) or _is_mixed(part)))


def is_distinctive(value: bytes) -> bool:
    """Whether it is unlikely to stand anywhere but as this secret."""
    if len(value) < _SHORTEST or b"\n" in value:
        return False
    if fits(_PASSPHRASE, value):
        return not is_prose(value.replace(b"-", b" ")) and not fits(_ABOUT_ITSELF, value)
    if fits(_UNBROKEN, value):
        return len(set(value)) > 5 and not fits(_ABOUT_ITSELF, value)
    if is_harmless(value) or fits(_PLACEHOLDER, value) or (fits(_NAME, value) and not _is_dashed_token(value)):
        return False
    return looks_like_password(value) or fits(_WITH_SIGNS, value) or _has_random_case(value)


def _is_dashed_token(value: bytes) -> bool:
    return value.startswith(b"-") and _is_mixed(value)


def _is_mixed(value: bytes) -> bool:
    """Too short to be sure that it is random, but with digits between letters of both cases, as no name has."""
    return fits(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d[A-Za-z])[^\s./:]{10,}", value)


def _has_random_case(value: bytes) -> bool:
    return value.isalpha() and len(value) >= 10 and len(compiled(_HUMP).findall(value)) * 3 > len(value)
