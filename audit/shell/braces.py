"""Brace expansion: `{a,b}` and `{1..3}`."""

import re

from audit.model.command import MAX_LAYERS, SOMETHING, LimitReached
from audit.shell.syntax import Part

_MAX_WORDS = 10_000
_MAX_RANGE = 200  # of a longer one, only the ends are followed
_MAX_PARTS = 200_000


def expand_braces(parts: list[Part]) -> list[list[Part]]:
    tokens: list[Part] = []
    for part in parts:
        tokens += filter(None, re.split(r"([{},])", part)) if isinstance(part, str) else [part]
    # One entry for the word and one for each open brace: its finished alternatives, and the one being read.
    stack: list[list[list[list[Part]]]] = [[[[]]]]
    for token in tokens:
        if token == "{" and len(stack) <= MAX_LAYERS:
            stack.append([[[]]])
        elif token == "," and len(stack) > 1:
            stack[-1].append([[]])
        elif token == "}" and len(stack) > 1:
            choices = _choices(stack.pop())
            stack[-1][-1] = _product(stack[-1][-1], choices)
        else:
            stack[-1][-1] = _product(stack[-1][-1], [[token]])
    while len(stack) > 1:
        for number, alternative in enumerate(stack.pop()):
            stack[-1][-1] = _product(_product(stack[-1][-1], [["," if number else "{"]]), alternative)
    return stack[0][0]


def counted(first: int, last: int, step: int = 1) -> list[str]:
    numbers = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    return [str(first), SOMETHING, str(last)] if len(numbers) > _MAX_RANGE else list(map(str, numbers))


def _choices(alternatives: list[list[list[Part]]]) -> list[list[Part]]:
    words = [word for alternative in alternatives for word in alternative]
    if len(alternatives) > 1:
        return words
    text = words[0][0] if len(words) == len(words[0]) == 1 and isinstance(words[0][0], str) else ""
    if numbers := re.fullmatch(r"(-?\d{1,15})\.\.(-?\d{1,15})(?:\.\.-?(\d{1,9}))?", text):
        width = len(numbers[1]) if numbers[1].startswith("0") else 0
        steps = counted(int(numbers[1]), int(numbers[2]), int(numbers[3] or 1) or 1)
        return [[number.zfill(width)] for number in steps]
    if re.fullmatch(r"[a-zA-Z]\.\.[a-zA-Z]", text):
        return [[chr(int(code))] for code in counted(ord(text[0]), ord(text[-1]))]
    return [["{", *word, "}"] for word in words]


def _product(starts: list[list[Part]], ends: list[list[Part]]) -> list[list[Part]]:
    count = len(starts) * len(ends)
    if count > _MAX_WORDS or count * (len(starts[0]) + len(ends[0])) > _MAX_PARTS:
        raise LimitReached(f"expands to more than {_MAX_WORDS:,} words")
    if len(ends) > 1:
        return [start + end for start in starts for end in ends]
    for start in starts:
        start += ends[0]
    return starts
