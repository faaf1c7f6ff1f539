"""Alembic migrations: one line of revisions for the journal, one for the server."""

from pathlib import Path
from typing import Literal

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from audit_migrations.adoption import CannotAdopt as CannotAdopt

Target = Literal["journal", "server"]


def configuration(target: Target) -> Config:
    folder = str(Path(__file__).parent).replace("%", "%%")
    config = Config()
    config.set_main_option("script_location", folder)
    config.set_main_option("path_separator", "newline")
    config.set_main_option("version_locations", f"{folder}/{target}")
    return config


def upgrade(target: Target, connection: Connection) -> None:
    config = configuration(target)
    config.attributes["connection"] = connection
    command.upgrade(config, "head")


def plan(connection: Connection, current: str | None) -> list[str]:
    """The statements that would bring the server up to date. Each of its revisions has a function `plan`."""
    pending = ScriptDirectory.from_config(configuration("server")).iterate_revisions("head", current)
    return [statement for script in reversed(list(pending)) for statement in script.module.plan(connection)]
