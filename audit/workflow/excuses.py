"""Finding the sentence in which a closing message leaves work undone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from audit.model.patterns import encodable, linear_pattern
from audit.workflow.excuse_phrases import ADMISSION

_MAX_QUOTE_CHARS = 160

_CODE = r"(?s)```.*?(?:```|\Z)"
_SENTENCE = r"(?:[^.!?\n]|[.!?](?=\w)){1,400}"
_CLAUSE_START = r"(?i)[,;:(–—]|\s-\s|\b(?:but|so|and|aber|und)\b|\b(?=(?:i|we)\b)"
_DENIAL = r"(?i)\b(?:no|not|none|never|without|neither|nor|instead|kein\w*|nicht|nie|ohne|statt)\b|n['’]t\b"
_MENDED = r"(?i)\b(?:fixed|fixes|resolved|repaired|re-?enabled|(?:be|ge)(?:hoben|fixt)|repariert)\b"
_STILL_OPEN = r"(?i)\b(?:be|not|never|werden|wird|nicht)\b|n['’]t\b"


def find(text: str, patterns: Sequence[str] | None) -> str | None:
    """The first excuse, quoted. `patterns` replace the built-in phrases."""
    prose = encodable(re.sub(_CODE, "\n", text).replace("*", "").replace("`", ""))
    if patterns is None:
        sentences = re.findall(_SENTENCE, prose) if _compiled(ADMISSION).search(prose) else []
        quotes = (excuse for sentence in sentences for excuse in _admissions(sentence))
    else:
        quotes = (match[0] for pattern in patterns if (match := _compiled(pattern).search(prose)))
    return next((" ".join(quote.split())[:_MAX_QUOTE_CHARS] for quote in quotes), None)


def _compiled(pattern: str) -> Any:
    return linear_pattern(f"(?i){pattern}")


def _admissions(sentence: str) -> Iterator[str]:
    """A denial or a repair in the same clause takes one back: "no tests were skipped for now"."""
    position = 0
    while match := _compiled(ADMISSION).search(sentence, position):
        start, end = match.span()
        position = start + 1
        lead = "" if re.match(_CLAUSE_START, match[0]) else re.split(_CLAUSE_START, sentence[:start])[-1]
        trail = sentence[end:].partition(";")[0]
        quote = f"{lead}{match[0]}{trail}"
        is_mended = re.search(_MENDED, quote) and not re.search(_STILL_OPEN, quote)
        is_denied = re.search(_DENIAL, lead + match[0]) or trail.split() == ["nicht"]
        if not is_mended and not is_denied:
            yield sentence if len(sentence) <= _MAX_QUOTE_CHARS else quote
