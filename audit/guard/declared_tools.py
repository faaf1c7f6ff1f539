"""The tools that `[[tool]]` declares, where their names and fields do not say what they do."""

import os

from msgspec.structs import replace

from audit.config.guard import DeclaredTool, as_tuple
from audit.guard.matching import fits
from audit.model.actions import Action, Edit, FileEdit, Other, Run, Sql
from audit.model.call import Call
from audit.model.command import absolute
from audit.rules.context import Context


def as_declared(context: Context) -> Context:
    call = context.call
    declared = next((tool for tool in context.config.tool if fits(tool.name, [call.tool or ""])), None)
    if not declared:
        return context
    return context.with_call(replace(call, action=_action(declared, call)))


def _action(tool: DeclaredTool, call: Call) -> Action:
    if commands := _texts(call, tool.command):
        host = next(iter(_texts(call, tool.host_field)), tool.host)
        return Run.at("\n".join(commands), None, host)
    if statements := _texts(call, tool.sql):
        return Sql(";\n".join(statements))
    if paths := [path for field in as_tuple(tool.writes) for path in _texts(call, field) if "\0" not in path]:
        return Edit(tuple(FileEdit(absolute(os.path.expanduser(path), call.cwd)) for path in paths))
    return call.action if isinstance(call.action, Edit) else Other(call.action.paths)


def _texts(call: Call, field: str) -> list[str]:
    value = call.input.get(field)
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str) and text]
