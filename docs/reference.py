"""`python -m docs.reference` writes reference.md from the commands and settings in the code."""

import json
import re
from inspect import cleandoc
from pathlib import Path

import msgspec
import typer
from msgspec import inspect

from audit.config.schema import WRITTEN, Config
from cli.main import app

PAGE = Path(__file__).with_name("reference.md")

_HEAD = """\
# Reference

Every command, option and setting. `python -m docs.reference` writes this page from the code.
[Configuration](configuration.md) leads to the page that explains each section."""
_KINDS = {
    inspect.StrType: "text",
    inspect.IntType: "whole number",
    inspect.FloatType: "number",
    inspect.BoolType: "true or false",
    inspect.AnyType: "any value",
}


def commands(group=None, path="audit"):
    """Each with the words that start it. A group counts too where it runs by itself."""
    group = group or typer.main.get_command(app)
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        is_group = hasattr(command, "commands")
        if not command.hidden and (not is_group or command.invoke_without_command):
            yield f"{path} {name}", command
        if is_group:
            yield from commands(command, f"{path} {name}")


def sections(info=None, name="", header=""):
    """Each table of `config.toml`, as its header and the fields that are no tables themselves."""
    plain, nested = [], []
    for field in (info or inspect.type_info(Config)).fields:
        inner_name = f"{name}.{field.encode_name}".lstrip(".")
        match _alternatives(field.type):
            case [inspect.StructType() as inner]:
                nested += sections(inner, inner_name, f"[{inner_name}]")
            case [inspect.VarTupleType(item_type=inspect.StructType() as inner)]:
                nested += sections(inner, inner_name, f"[[{inner_name}]]")
            case [inspect.DictType(value_type=inspect.StructType() as inner)]:
                nested += sections(inner, f"{inner_name}.NAME", f"[{inner_name}.NAME]")
            case _ if field.encode_name != WRITTEN and not field.encode_name.startswith("("):
                plain.append(field)
    return [(header, plain), *nested] if plain else nested


def page():
    parts = [_HEAD, "## Commands"]
    for name, command in commands():
        parts += _command(name, command)
    parts.append("## Settings")
    for header, fields in sections():
        rows = [(f"`{field.encode_name}`", _kind(field.type), _default(field)) for field in fields]
        parts += [f"### `{header}`", _table(("Key", "Value", "Default"), rows)]
    return "\n\n".join(parts) + "\n"


def _command(name, command):
    yield f"### `{name}`"
    yield cleandoc(command.help)
    if shown := [parameter for parameter in command.params if not parameter.hidden]:
        yield _table(("Argument", "Meaning"), [(f"`{_spelling(each)}`", each.help or "") for each in shown])


def _spelling(parameter):
    choices = "|".join(map(str, getattr(parameter.type, "choices", ())))
    value = parameter.metavar or choices or parameter.name.upper().rstrip("_")
    if parameter.param_type_name == "argument":
        return value if parameter.required else f"[{value.strip('[]')}]"
    flags = ", ".join(parameter.opts + parameter.secondary_opts)
    return flags if parameter.is_flag else f"{flags} {value}"


def _alternatives(info):
    return [each for each in getattr(info, "types", [info]) if not isinstance(each, inspect.NoneType)]


def _kind(info):
    match _alternatives(info):
        case [inspect.LiteralType(values=values)]:
            return ", ".join(f"`{json.dumps(value)}`" for value in values)
        case [inspect.VarTupleType(item_type=item) | inspect.FrozenSetType(item_type=item)]:
            return f"list of: {_kind(item)}"
        case [inspect.DictType(value_type=item)]:
            return f"table of: {_kind(item)}"
        case [inspect.StructType(fields=fields)]:
            return "table with " + ", ".join(f"`{field.encode_name}`" for field in fields)
        case [inspect.CustomType(cls=kind)]:
            return re.sub("(?<=[a-z])(?=[A-Z])", " ", kind.__name__).lower()
        case [single]:
            return _KINDS[type(single)]
        case several:
            return ", or ".join(map(_kind, several))


def _default(field):
    if field.required:
        return "must be given"
    is_absent = field.default in (msgspec.NODEFAULT, None, (), "")
    return "" if is_absent else f"`{json.dumps(field.default, ensure_ascii=False)}`"


def _table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(text):
    return re.sub(r"\s+", " ", text).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(page())
