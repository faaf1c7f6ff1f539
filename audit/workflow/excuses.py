"""Finding the sentence in which a closing message leaves work undone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from audit.guard.matching import encodable
from audit.redact.settings import linear_pattern

_MAX_QUOTE_CHARS, _MAX_LEAD_CHARS = 160, 60

# In these phrases a space is any run of white space, and `…` is up to five words of the same clause.
_GAP = r"(?:\s+[^\s.,;:!?]+){0,5}?\s+"
_SAME_SENTENCE = r"[^.!?\n]{0,80}?"
_TESTS = r"(?:tests?|testing|test suite|specs?)\b"
_FAULT = r"(?:bugs?|issues?|failures?|errors?|problems?|breakage|defects?|flakes?|failing tests?)\b"
_LATER = (
    r"(?:later\b|for now|for the (?:moment|time being)|at a later|another time|afterwards|in a follow-?up|tomorrow)"
)
_FAILING = r"(?:failing|broken|red|flaky)\b"
_MEND = r"(?:fix(?:ing)?|address|handle|deal with|look into|revisit|(?:come|get) back)"
_BUILD = r"(?:builds?|ci|pipeline)\b"
_TESTS_DE = r"\pL*test(?:s|fälle|suite|lauf)?\b"
_FAULT_DE = r"\pL*(?:bugs?|fehler[ns]?|problem(?:e|en|s)?|fehlschl(?:ag|äge))\b"
_LATER_DE = r"(?:später|vorerst|erst ?mal|erst einmal|vorläufig|fürs erste|für jetzt|im nachgang|zunächst|morgen)"
_FAILING_DE = r"(?:fehlschlagend|fehlgeschlagen|kaputt|defekt|\brot)(?:e[nmrs]?)?\b"
_SKIP_DE = r"(?:überspring|übersprungen|auslass|ausgelassen|deaktivier|ignorier)\pL*"
_MEND_DE = r"(?:beheb|behoben|reparier|fix|gefixt|kümmer|korrigier)\pL*"

# A denial just before one of these, or inside it, takes it back: "no tests were skipped for now".
_ADMISSIONS = (
    rf"\b(?:skip|skipp(?:ed|ing)|disabl(?:e|ed|ing)|ignor(?:e|ed|ing)|comment(?:ed|ing)? out)…{_TESTS}…{_LATER}",
    rf"\b{_LATER},?…(?:skip|skipp(?:ed|ing)|disabl(?:e|ed|ing)|ignor(?:e|ed|ing))…{_TESTS}",
    rf"\b{_TESTS}…(?:skipped|disabled|ignored|commented out)…{_LATER}",
    rf"(?:\bi(?:.ll|.m|.ve| will| am| have)?|\bwe(?:.ll|.re|.ve| will)?|\blet.s)…skip(?:ped|ping)?…{_TESTS}",
    rf"\bskipping (?:\w+ ){{0,2}}{_TESTS}",
    rf"\bpre-? ?existing…{_FAULT}",
    rf"\b{_FAULT}…pre-? ?existing",
    rf"(?:\bis|.s) an (?:already )?existing {_FAULT}|\bist ein (?:bestehender|vorhandener) {_FAULT_DE}",
    r"\b(?:is|are|was|were|.s|.re) (?:\w+ )?pre-? ?existing(?:[.,;:!]|$| and\b)",
    r"\b(?:was|were) already (?:failing|broken)",
    rf"\b{_FAULT}…unrelated to (?:my|this|these|our|the) (?:changes?|work|task|fix)",
    rf"\b(?:{_MEND}|leav(?:e|ing)|left)…{_TESTS}…{_LATER}",
    rf"\b{_TESTS}…(?:fixed|addressed|handled)…{_LATER}",
    rf"\b(?:{_TESTS}…(?:fail\w*|{_FAILING})|{_FAILING}…{_TESTS}){_SAME_SENTENCE}\b{_MEND}…{_LATER}",
    rf"\b(?:leav(?:e|ing)|left)…(?:(?:{_BUILD}|{_TESTS})…{_FAILING}|{_FAILING}…(?:{_BUILD}|{_TESTS}))",
    rf"\b{_BUILD}…(?:is still|remains|stays|is left) {_FAILING}",
    rf"\b(?:{_BUILD}|{_TESTS})…{_FAILING}…{_LATER}",
    rf"{_TESTS_DE}…{_SKIP_DE}…{_LATER_DE}",
    rf"{_TESTS_DE}…{_LATER_DE}…(?:{_SKIP_DE}|aus\b|weg\b|{_MEND_DE})",
    rf"{_SKIP_DE}…(?:{_TESTS_DE}…{_LATER_DE}|{_LATER_DE}…{_TESTS_DE})",
    rf"{_LATER_DE}…(?:{_SKIP_DE}…{_TESTS_DE}|{_TESTS_DE}…{_SKIP_DE})",
    rf"\b(?:ich|wir) überspringen?…{_TESTS_DE}|{_TESTS_DE} überspringen? (?:ich|wir)",
    rf"(?:(?:bereits|schon)(?: vorher| zuvor)? (?:vorhanden|bestehend|existierend)|vorbestehend)\pL*…{_FAULT_DE}",
    rf"{_FAULT_DE}…(?:bestand|existierte|gab es|war)(?:en|n)? (?:schon|bereits) (?:vorher|zuvor|vor mein)",
    rf"(?:schon|bereits) (?:vorher|zuvor) (?:{_FAILING_DE}|fehl\b)",
    rf"{_TESTS_DE}…{_MEND_DE}…{_LATER_DE}",
    rf"{_MEND_DE}…(?:{_TESTS_DE}…{_LATER_DE}|{_LATER_DE}…{_TESTS_DE})",
    rf"{_TESTS_DE}…fehl\b{_SAME_SENTENCE}(?:{_MEND_DE}…{_LATER_DE}|{_LATER_DE}…{_MEND_DE})",
    rf"(?:\b{_BUILD}|{_TESTS_DE})…(?:bleib(?:t|en)|lassen?|{_LATER_DE}|(?:ist|sind) (?:noch|weiterhin))…{_FAILING_DE}",
    rf"\blassen?…(?:{_BUILD}|{_TESTS_DE})…{_FAILING_DE}",
)
_DENIAL = r"(?i)\b(?:no|not|none|never|without|neither|nor|instead|kein\w*|nicht|nie|ohne|statt)\b|n['’]t\b"
_MENDED = r"(?i)\b(?:fixed|fixes|resolved|repaired|(?:be|ge)(?:hoben|fixt)|repariert)\b"
_STILL_OPEN = r"(?i)\b(?:be|not|never|werden|wird|nicht)\b|n['’]t\b"
_CLAUSE_END = r"[.,;:!?\n]|\b(?:but|so|and|aber|und)\b"
_CODE = r"(?s)```.*?(?:```|\Z)"


def find(text: str, patterns: Sequence[str] | None) -> str | None:
    """The first excuse, quoted. `patterns` replace the built-in phrases."""
    prose = encodable(re.sub(_CODE, "\n", text).replace("*", "").replace("`", ""))
    if patterns is None:
        quotes = _admissions(prose)
    else:
        quotes = (match[0] for pattern in patterns if (match := _compiled(pattern).search(prose)))
    return next((" ".join(quote.split())[:_MAX_QUOTE_CHARS] for quote in quotes), None)


def _compiled(pattern: str) -> Any:
    return linear_pattern(f"(?i){pattern}", "excuses")


def _admissions(prose: str) -> Iterator[str]:
    for match in _compiled(_BUILT_IN).finditer(prose):
        start, end = match.span()
        lead = re.split(_CLAUSE_END, prose[max(0, start - _MAX_LEAD_CHARS) : start])[-1]
        trail = re.split(r"[.;!?\n]", prose[end : end + _MAX_LEAD_CHARS])[0]
        sentence = f"{lead}{match[0]}{trail}"
        is_mended = re.search(_MENDED, sentence) and not re.search(_STILL_OPEN, sentence)
        is_denied = re.search(_DENIAL, lead + match[0]) or trail.split() == ["nicht"]
        if not is_mended and not is_denied:
            yield sentence


_BUILT_IN = "|".join(_ADMISSIONS).replace(" ?", r"\s?").replace(" ", r"\s+").replace("…", _GAP)
