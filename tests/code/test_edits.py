import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.assistants.claude.tools import action_of
from audit.code.introduced import introduced
from audit.code.model import Finding
from audit.system.text_files import read_text


def call(tool, response=None, **fields):
    return action_of(tool, {"file_path": "a"} | fields, "/", response).files[0]


def edit(old, new, **more):
    return {"old_string": old, "new_string": new, **more}


@pytest.mark.parametrize(
    ("message", "before", "after"),
    [
        (call("Write", content="a\r\nb"), "old", "a\nb"),
        (call("Write", content=7), "old", None),
        (call("Edit", **edit("b", "x")), "a b", "a x"),
        (call("Edit", **edit("a\r\nb", "x")), "a\nb", "x"),
        (call("Edit", **edit("z", "x")), "a b", None),
        (call("Edit", **edit("a", "x")), "a a", None),
        (call("Edit", **edit("a", "x", replace_all=True)), "a a", "x x"),
        (call("Edit", **edit("", "new")), None, "new"),
        (call("Edit", **edit("", "new")), "taken", None),
        (call("Edit", **edit('say "hi"', "x")), "we say “hi”", "we x"),
        (call("MultiEdit", edits=[edit("a", "b"), edit("bb", "c")]), "ab", "c"),
        (call("MultiEdit", edits=[edit("a", "b"), edit("a", "c")]), "a", None),
        (call("MultiEdit", edits=["nonsense"]), "a", None),
        (call("NotebookEdit", new_source="x"), "a", None),
    ],
)
def test_the_text_after_a_call(message, before, after):
    assert message.text_after(before) == after


def test_the_text_before_comes_from_the_response_or_from_undoing_the_edits():
    assert call("Write", {"originalFile": "old\r\n"}, content="new").text_before("new") == "old\n"
    assert call("Write", {"originalFile": None}, content="new").text_before("new") is None
    assert call("MultiEdit", edits=[edit("a", "b"), edit("bb", "c")]).text_before("c!") is None
    assert call("MultiEdit", edits=[edit("a", "x"), edit("xb", "c")]).text_before("c!") == "ab!"


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "latin").write_bytes(b"Gr\xfc\xdfe\r\n")
    assert [read_text(f"{tmp_path}/{name}") for name in ("pipe", "", "gone", "latin")] == [None, None, None, "Gr��e\n"]


def faults(lines):
    return [Finding("bad", at, "bad") for at, line in enumerate(lines, 1) if line.startswith("bad")]


LINES = st.lists(st.sampled_from(["bad 1", "bad 2", "good", ""]), max_size=12)


@given(LINES, st.randoms())
def test_moving_lines_introduces_nothing(lines, dice):
    moved = dice.sample(lines, len(lines))
    assert introduced(faults(moved), faults(lines), "\n".join(moved), "\n".join(lines)) == []


@given(LINES, LINES)
def test_of_equal_findings_the_added_line_is_blamed(head, tail):
    old, new = head + tail, [*head, "bad and new", *tail]
    found = introduced(faults(new), faults(old), "\n".join(new), "\n".join(old))
    assert [finding.line for finding in found] == [len(head) + 1]
