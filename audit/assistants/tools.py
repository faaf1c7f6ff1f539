"""What a tool does that no adapter knows, such as an MCP server's: by the usual names of tools and fields."""

import os
import re
import shlex
from functools import lru_cache
from typing import Any

from audit.model.actions import Action, Edit, FileEdit, Other, Read, Run, Sql
from audit.model.command import absolute
from audit.model.patterns import LazyPattern
from audit.model.payloads import text_of

_PATH_FIELD = LazyPattern(r"(?i)(.*_|[a-z]*)(paths?|file|filename|dir|directory)|source|destination")
_COMMAND_FIELDS = ("command", "cmd", "commands", "command_line", "commandLine", "shell_command", "cmdString")
_FOLDER_FIELDS = ("cwd", "workdir", "working_directory", "workingDirectory", "workingDir", "directory")
_HOST_FIELDS = ("host", "hostname", "hostAlias", "server", "connectionName", "connection", "node", "container")
_ELSEWHERE_FIELDS = (*_HOST_FIELDS, "repo", "repository", "bucket", "url")
_CONTENT_FIELDS = ("content", "contents", "file_text")
_CHANGE_FIELD = LazyPattern(r"(?i)edits|patch|diff|replace(ment)?|new_?(str|string|text|content)")

# Words in the names of tools and servers.
_READING = frozenset("grep glob ls lsp read get list search stat find view tree info".split())
_WRITING = frozenset(
    "write edit replace create update append insert patch save move rename delete remove put set apply".split()
)
_ONLY_TALKING = frozenset("search docs documentation explain validate lint format suggest lookup".split())
_REMOTE = r"(?i)ssh|remote|proxmox"
_DATABASE = r"(?i)sql|postgres|maria|supabase|neon|database|clickhouse|snowflake|bigquery|oracle|db\b|\b(db|pg|d1)"


def usual_action(tool: str, given: dict[str, Any], cwd: str, server: str = "") -> Action:
    """`tool` is the name without that of its server."""
    words = _words_of(tool)
    paths = paths_in(given, cwd)
    if _ONLY_TALKING.isdisjoint(words):
        if statement := _first(given, _statement_fields(server, tool)):
            return Sql(statement, paths)
        if not given.keys().isdisjoint(_COMMAND_FIELDS) and (command := _command(given, paths)):
            is_remote = re.search(_REMOTE, f"{server} {tool}")
            host = _first(given, _HOST_FIELDS) or ((server or tool) if is_remote else None)
            return Run.at(command, _first(given, _FOLDER_FIELDS), host)
    content = _first(given, _CONTENT_FIELDS)
    has_changes = content is not None or any(map(_CHANGE_FIELD.fullmatch, given))
    verb = next((word for word in words if word in _READING or word in _WRITING), None)
    is_reader = verb in _READING and "and" not in words
    if given.get("command") == "view" or (is_reader and not has_changes):
        return Read(paths)
    if paths and (has_changes or not _WRITING.isdisjoint(words)) and given.keys().isdisjoint(_ELSEWHERE_FIELDS):
        is_whole = len(paths) == 1 and "append" not in (*words, given.get("mode"))
        return Edit(tuple(FileEdit(path, content if is_whole else None) for path in paths))
    return Other(paths, content or "")


@lru_cache
def _words_of(tool: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", tool))


@lru_cache
def _statement_fields(server: str, tool: str) -> tuple[str, ...]:
    """Elsewhere than in a database, a query is a search."""
    is_database = re.search(_DATABASE, f"{server} {' '.join(_words_of(tool))}")
    return ("sql", "query", "statement") if is_database else ("sql",)


def _command(given: dict[str, Any], paths: tuple[str, ...]) -> str | None:
    """Beside a file, a single word says what an editor is to do with it."""
    name = next((name for name in _COMMAND_FIELDS if given.get(name)), "")
    value = given.get(name)
    if isinstance(value, list):
        return "\n".join(map(str, value)) if name == "commands" else shlex.join(map(str, value))
    if not isinstance(value, str):
        return None
    if isinstance(args := given.get("args"), list):
        return f"{value} {shlex.join(map(str, args))}"
    return value if " " in value or not paths or _first(given, _FOLDER_FIELDS) else None


def _first(given: dict[str, Any], names: tuple[str, ...]) -> str | None:
    return next((text for name in names if name in given and (text := text_of(given, name))), None)


def paths_in(given: dict[str, Any], cwd: str) -> tuple[str, ...]:
    values = [value for name, value in given.items() if _PATH_FIELD.fullmatch(name)]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    return tuple(path_at(text, cwd) for text in texts if isinstance(text, str) and text)


def path_at(text: str, cwd: str) -> str:
    return absolute(text if "\0" in text else os.path.expanduser(text), cwd)


def with_line_feeds(text: Any) -> str | None:
    if not isinstance(text, str):
        return None
    return text.replace("\r\n", "\n") if "\r" in text else text  # one character is found far sooner than two
