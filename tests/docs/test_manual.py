"""The manual cannot drift: it names every command, option, setting and rule group, and its examples work."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from msgspec import inspect

from audit.app.checks import RULEBOOK
from audit.config.loading import parse
from audit.config.schema import WRITTEN, Config
from cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
AUDIT = typer.main.get_command(app)


def blocks(language):
    found = (
        (path, re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
        for path, text in PAGES.items()
    )
    return [
        pytest.param(block, id=f"{path.name}-{at}") for path, each in sorted(found) for at, block in enumerate(each)
    ]


def commands(group=AUDIT, path="audit"):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from (
            commands(command, f"{path} {name}") if hasattr(command, "commands") else [(f"{path} {name}", command)]
        )


def settings(info):
    for field in getattr(info, "fields", ()):
        yield field.encode_name
        yield from settings(field.type)
    for inner in filter(
        None, [*getattr(info, "types", ()), *(getattr(info, name, None) for name in ("item_type", "value_type"))]
    ):
        yield from settings(inner)


def test_every_command_has_help_and_is_in_the_manual_with_its_options():
    missing = [name for name, command in commands() if name not in MANUAL or not command.help]
    for name, command in commands():
        options = [
            parameter for parameter in command.params if parameter.opts[0].startswith("-") and not parameter.hidden
        ]
        missing += [
            f"{name} {each.opts[0]}"
            for each in options
            if not any(flag in MANUAL for flag in each.opts + each.secondary_opts)
        ]
        missing += [f"help of {name} {each.opts[0]}" for each in options if not each.help]
    assert missing == []


def test_every_setting_and_rule_group_is_in_the_manual():
    names = {*settings(inspect.type_info(Config)), *(group.name for group in RULEBOOK.groups)} - {WRITTEN}
    assert [
        name
        for name in sorted(names)
        if not re.search(rf"(^|[`\[\] .]){re.escape(name)}(`|\]|\.| +=)", MANUAL, re.MULTILINE)
    ] == []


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
