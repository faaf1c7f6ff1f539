from hypothesis import given
from hypothesis import strategies as st

from audit.files.diffs import hunks
from audit.files.excerpts import excerpt
from cli.web.diff_lines import marked

LINES = st.lists(st.text("ab+- ", max_size=6), max_size=12).map("\n".join)


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_a_change_in_any_column_is_in_sight(before, after):
    (removed, added), _ = excerpt([f"{mark}{'x' * before}{word}{'x' * after}" for mark, word in ("-A", "+B")], 9, "")
    assert ("A" in removed, "B" in added) == (True, True)


@given(LINES, LINES, st.integers(0, 20))
def test_lines_are_shown_or_counted_and_marking_changes_none(old, new, room):
    lines = list(hunks(old, new))
    shown, note = excerpt(lines, room, "")
    assert shown == lines[:room]
    assert len(shown) + int(note.split()[0] if note else 0) == len(lines)
    assert [line.start + line.changed + line.end for line in marked(lines)] == lines
