"""Diffs apply, and are as small as a reader expects."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.files import diffs

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d\n", "e\n", "-f\n", "\fg"])).map("".join)


def applied(old, lines):
    source, result, at = re.findall(r"[^\n]*\n|[^\n]+", old), [], 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        text = line[1:] + "\n" * (not following.startswith("\\"))
        if header := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(header[1]) - (not header[2])
            result, at = result + source[at:start], start
        if line[0] in " -":
            assert source[at] == text
            at += 1
        if line[0] in " +":
            result.append(text)
    return "".join(result + source[at:])


@pytest.mark.parametrize("max_pairs", [0, 10**6])
@given(old=TEXTS, new=TEXTS)
def test_a_diff_turns_the_old_text_into_the_new(max_pairs, old, new):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffs, "MAX_PAIRS", max_pairs)
        assert applied(old, list(diffs.hunks(old, new))) == new


@pytest.mark.parametrize("line", ["line {}\n", "same\n"])
def test_many_scattered_changes_in_a_long_file(line):
    old = [line.format(number) for number in range(50_000)]
    new = [text if number % 10 else "new\n" for number, text in enumerate(old)]
    assert sum(each[0] in "+-" for each in diffs.hunks("".join(old), "".join(new))) == 10_000
