import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.app.self_test import cases
from audit.shell.reader import read
from tests.support.shell_oracle import bash_accepts, comparison, generated, our_calls

AGREEING = ("same commands", "all three refuse it", "the others disagree, and we side with bash")


def test_generated_scripts_have_the_commands_that_shfmt_finds():
    assert [script for script in map(generated, range(150)) if comparison(script) not in AGREEING] == []


def test_the_shipped_cases_have_the_commands_that_shfmt_finds():
    commands = [case.command for case in cases()][::3]
    assert [command for command in commands if comparison(command) not in AGREEING] == []


@pytest.mark.parametrize(
    "script",
    ["a |", "a &&", "( a", "a )", "{ a }", "if a; then b", "a; ; b", "fi", "a > ", "case a in", "a $(b", "a 'b", "{ }"],
)
def test_what_bash_refuses_is_a_syntax_error(script):
    assert not bash_accepts(script)
    assert our_calls(script) is None


def test_two_subshells_are_no_arithmetic():
    assert set(our_calls("((a); b); echo $((c) | d) $((e + 1))")) == {
        ("a",),
        ("b",),
        ("c",),
        ("d",),
        ("echo", None, None),
    }


PIECES = [
    *" \n;&|()<>{}[]'\"`\\$#=*~,-!0a",
    "$(",
    "${",
    "((",
    "))",
    "<<",
    "if ",
    "for a in ",
    "do ",
    "done",
    "case ",
    "eval ",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["posix", "powershell", "cmd"]))
def test_any_text_is_read_to_an_end(text, dialect):
    reading = read(text, "/work", {}, dialect=dialect)
    assert all(command.cwd.startswith("/") for command in reading.commands)


@given(st.lists(st.sampled_from([*"ab1=+#!}]-. ", " ", "if", "time", "export", "in"]), max_size=8).map("".join))
@settings(max_examples=500)
def test_a_line_of_plain_words_is_read_as_it_is_with_a_line_break(line):
    def commands(text):
        return [command.words for command in read(text, "/", {}).commands]

    assert commands(line) == commands(f"{line}\n")
