"""What all commands share: help, completion, and the ways in which they end."""

import pkgutil
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
import typer

import cli.commands
from audit.system.times import parse_time
from cli.main import app


def commands(group):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield from [] if command.hidden else [command]
        yield from commands(command) if hasattr(command, "list_commands") else ()


def test_every_command_and_option_has_help():
    described = [each for command in commands(typer.main.get_command(app)) for each in (command, *command.params)]
    assert [each.name for each in described if not (each.help or each.hidden)] == []


def test_the_help_starts_with_setting_up(new_machine):
    text = new_machine().audit("--help").stdout
    assert re.findall(r"╭─ ([\w ]+) ─", text) == ["Options", "Set up", "Look", "Guard", "Undo", "Server", "Maintain"]


def test_the_help_lists_every_command():
    modules = [module.name.rstrip("_") for module in pkgutil.iter_modules(cli.commands.__path__)]
    assert sorted(typer.main.get_command(app).list_commands(None)) == modules


def test_brackets_in_a_help_are_no_markup(new_machine):
    assert "[[permissions]]" in new_machine().audit("permissions", "--help").stdout


@pytest.mark.parametrize(
    ("typed", "offered"), [("reb", "rebuild"), ("worker sto", "stop"), ("log --status b", "blocked")]
)
def test_completion(new_machine, typed, offered):
    env = {"_AUDIT_COMPLETE": "complete_bash", "COMP_WORDS": f"audit {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert new_machine().audit(env=env).stdout.split() == [offered]


def test_a_pipe_that_closes_in_the_middle_is_no_failure(machine):
    for _ in range(3):
        machine.before("Note", {str(number): "x" * 9000 for number in range(9)})
    with machine.start("export", stdin=subprocess.DEVNULL) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_export_names_a_damaged_event(machine):
    machine.prompt("hello")
    machine.close()
    with closing(sqlite3.connect(machine.journal)) as db, db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.execute("UPDATE contents SET data = CAST('{' AS BLOB)")
    assert "event 3 is damaged" in machine.failure("export")


def test_an_argument_that_is_not_text_is_named(machine):
    assert "not UTF-8" in machine.failure("log", "--session", "\udcff")


def test_times_as_people_type_them():
    assert parse_time("2027-01-12 9:30") == parse_time("2027-01-12T09:30")
    with pytest.raises(ValueError, match="1M"):
        parse_time("1M")
