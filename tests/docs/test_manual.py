"""The manual cannot drift: it names every command, option, setting and rule group, and its examples work."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from audit.app.rulebook import RULEBOOK
from audit.config.loading import parse
from cli.main import app
from docs import reference

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(text for path, text in PAGES.items() if path != reference.PAGE)
AUDIT = typer.main.get_command(app)


def blocks(language):
    found = (
        (path, re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
        for path, text in PAGES.items()
    )
    return [
        pytest.param(block, id=f"{path.name}-{at}") for path, each in sorted(found) for at, block in enumerate(each)
    ]


def test_the_reference_is_what_the_code_gives():
    assert reference.PAGE.read_text() == reference.page(), "run `python -m docs.reference`"


def test_every_command_and_option_has_help():
    missing = [name for name, command in reference.commands() if not command.help]
    for name, command in reference.commands():
        missing += [f"{name} {each.opts[0]}" for each in command.params if not (each.help or each.hidden)]
    assert missing == []


def test_a_page_explains_every_command_setting_and_rule_group():
    names = {field.encode_name for _, fields in reference.sections() for field in fields}
    names |= {group.name for group in RULEBOOK.groups}
    missing = [name for name in sorted(names) if not re.search(rf"(?m)(^|[`\[\] .]){name}(`|\]|\.| +=)", MANUAL)]
    assert missing + [name for name, _ in reference.commands() if name not in MANUAL] == []


@pytest.mark.parametrize("example", blocks("toml"))
def test_every_configuration_example_loads(example):
    assert parse(example.encode(), Path("config.toml"), RULEBOOK.mistakes).written


@pytest.mark.parametrize("example", blocks("sh"))
def test_every_command_example_is_understood(example, monkeypatch):
    """Each `audit` line is parsed by its command. The values are not checked, since the files they name are made up."""
    for line in re.findall(r"^audit (.*)", example.replace("\\\n", ""), re.MULTILINE):
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|<>&;")
        lexer.whitespace_split = True
        command, words = AUDIT, []
        for word in lexer:
            if word[0] in "|<>&;":
                break
            words.append(word)
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
            assert command, line
        for parameter in command.params:
            monkeypatch.setattr(parameter, "handle_parse_result", lambda context, values, rest: (None, rest))
        assert command.parse_args(typer.Context(command), words) == [], line


def test_every_link_leads_somewhere():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!https?:)([^)#]+)", text)]
    assert [(path.name, link) for path, link in links if not (path.parent / link).exists()] == []
