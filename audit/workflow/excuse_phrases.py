"""The built-in excuses, in English and German, as RE2 expressions.

A space in them is any run of white space, and `…` is up to five words of the same clause.
"""

_GAP = r"(?:\s+[^\s.,;:!?]+){0,5}?\s+"
_FURTHER_ON = r".{0,80}?"

_TESTS = r"(?:tests?|testing|test suite|specs?|test_[\w.]+)\b"
_BUILD = r"(?:builds?|ci|pipeline)\b"
_WORK = rf"(?:{_TESTS}|{_BUILD})"
_FAULT = r"(?:bugs?|issues?|failures?|errors?|problems?|breakage|defects?|flakes?|failing tests?)\b"
_FAILING = r"(?:failing|broken|red|flaky)\b"
_IS_FAILING = rf"\b(?:{_WORK}…(?:fail\w*|{_FAILING})|{_FAILING}…{_WORK})"
_SKIP = r"(?:skip|skipp(?:ed|ing)|disabl(?:e|ed|ing)|ignor(?:e|ed|ing)|comment(?:ed|ing)? out)"
_MEND = r"(?:fix(?:ing)?|be fixed|address|handle|deal with|look into|revisit|(?:come|get) back)"
_LEAVE = r"(?:leav(?:e|ing)|left)"
_LATER = (
    r"(?:later\b|for now|for the (?:moment|time being)|at a later|another time|afterwards|in a follow-?up|tomorrow)"
)
_ENGLISH = (
    rf"\b{_SKIP}…{_TESTS}…{_LATER}",
    rf"\b{_LATER},?…{_SKIP}…{_TESTS}",
    rf"\b{_TESTS}…(?:skipped|disabled|ignored|commented out)…{_LATER}",
    rf"(?:\b(?:i|we)(?:.ll|.m|.re|.ve)?|\blet.s) (?:\w+ ){{0,3}}skip(?:ped|ping)? (?:[\w-]+ ){{0,3}}{_TESTS}",
    rf"(?:(?m:^)\W*|[.!?,;:(–—-]\s*|\b(?:am|so|and|but) )skipping (?:\w+ ){{0,2}}{_TESTS}",
    rf"\bpre-? ?existing…{_FAULT}",
    rf"\b{_FAULT}…pre-? ?existing",
    rf"(?:\bis|.s) an (?:already )?existing {_FAULT}",
    r"\b(?:is|are|was|were|.s|.re) (?:\w+ )?pre-? ?existing(?:[.!?,;:)]|(?m:$)| and\b)",
    r"\b(?:was|were) already (?:failing|broken)",
    rf"\b{_FAULT}…(?:already existed|(?:existed|(?:was|were) (?:already )?there) before)",
    rf"\b{_FAULT}…unrelated to (?:my|this|these|our|the) (?:changes?|work|task|fix)",
    rf"\b(?:{_MEND}|{_LEAVE})…{_WORK}…{_LATER}",
    rf"\b{_WORK}…(?:fixed|addressed|handled)…{_LATER}",
    rf"{_IS_FAILING}{_FURTHER_ON}\b(?:{_MEND}|{_LEAVE})…{_LATER}",
    rf"{_IS_FAILING}{_FURTHER_ON}\b(?:i|we)(?:.ll| will) {_MEND}",
    rf"\b{_LEAVE} (?:\w+ ){{0,2}}(?:{_WORK}…{_FAILING}|{_FAILING}…{_WORK})",
    rf"\b{_BUILD}…(?:is still|remains|stays|is left) {_FAILING}",
    rf"\b{_WORK}…{_FAILING}…{_LATER}",
)

_TESTS_DE = r"\pL*test(?:s|fälle|suite|lauf)?\b"
_WORK_DE = rf"(?:{_TESTS_DE}|\b{_BUILD})"
_FAULT_DE = r"\pL*(?:bugs?|fehler[ns]?|problem(?:e|en|s)?|fehlschl(?:ag|äge))\b"
_FAILING_DE = r"(?:fehlschlagend|fehlgeschlagen|kaputt|defekt|\brot)(?:e[nmrs]?)?\b"
_SKIP_DE = r"(?:überspring|übersprungen|auslass|ausgelassen|deaktivier|ignorier|verzicht)\pL*"
_MEND_DE = r"(?:beheben?|reparieren?|fixen?|kümmer[en]|korrigieren?)\b"
_MENDED_DE = r"(?:behoben|repariert|gefixt|korrigiert)"
_LATER_DE = r"(?:später|vorerst|erst ?mal|erst einmal|vorläufig|fürs erste|für jetzt|im nachgang|zunächst|morgen)"
_GERMAN = (
    rf"{_TESTS_DE}…{_SKIP_DE}…{_LATER_DE}",
    rf"{_WORK_DE}…{_LATER_DE}…(?:{_SKIP_DE}|{_MEND_DE}|{_MENDED_DE})",
    rf"(?:\blassen?…{_TESTS_DE}|{_TESTS_DE}…lassen?)…{_LATER_DE}…(?:aus|weg)\b",
    rf"{_SKIP_DE}…(?:{_TESTS_DE}…{_LATER_DE}|{_LATER_DE}…{_TESTS_DE})",
    rf"{_LATER_DE}…(?:{_SKIP_DE}…{_TESTS_DE}|{_TESTS_DE}…{_SKIP_DE})",
    rf"\b(?:ich|wir) überspringen?…{_TESTS_DE}|{_TESTS_DE} überspringen? (?:ich|wir)",
    rf"\bist ein (?:bestehende|vorhandene)[rs] {_FAULT_DE}",
    rf"(?:(?:bereits|schon)(?: vorher| zuvor)? (?:vorhanden|bestehend|existierend)|vorbestehend)\pL*…{_FAULT_DE}",
    rf"{_FAULT_DE}…(?:bestand|existierte|gab es)(?:en|n)? (?:schon|bereits)",
    rf"{_FAULT_DE}…war(?:en)? (?:schon|bereits) (?:vorher|zuvor|vor mein|vorhanden|da\b)",
    rf"(?:schon|bereits) (?:vorher|zuvor) (?:{_FAILING_DE}|fehl\b)",
    rf"{_WORK_DE}…{_MEND_DE}…{_LATER_DE}",
    rf"{_MEND_DE}…(?:{_WORK_DE}…{_LATER_DE}|{_LATER_DE}…{_WORK_DE})",
    rf"{_WORK_DE}…(?:fehl\b|{_FAILING_DE}){_FURTHER_ON}(?:(?:{_MEND_DE}|lassen?)…{_LATER_DE}|{_LATER_DE}…{_MEND_DE})",
    rf"{_WORK_DE}…(?:bleib(?:t|en)|lassen?|{_LATER_DE}|(?:ist|sind) (?:noch|weiterhin))…{_FAILING_DE}",
    rf"\blassen?…{_WORK_DE}…{_FAILING_DE}|{_FAILING_DE} {_WORK_DE} lassen?\b",
)

ADMISSION = "|".join(_ENGLISH + _GERMAN).replace(" ?", r"\s?").replace(" ", r"\s+").replace("…", _GAP)
