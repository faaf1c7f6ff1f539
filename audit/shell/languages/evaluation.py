"""Going through a program as it would run, with what its literals tell. Nothing is run."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from audit.model.command import SOMETHING, LimitReached, is_known
from audit.shell.languages import forms
from audit.shell.languages.deeds import ACTING, Deed, spoken
from audit.shell.languages.forms import Form
from audit.shell.languages.values import (
    COMPUTING,
    IN_MEMORY,
    MAX_LENGTH,
    NOT_KNOWN,
    NOTHING,
    Arguments,
    Closure,
    Foreign,
    Home,
    Value,
    joined,
    options,
    text,
    words,
)
from audit.shell.sql import ANY_CLIENT

T = TypeVar("T")
Scope = ChainMap[str, Value]

_SPARE_STEPS, _STEPS_PER_CHAR = 25_000, 4
_MAX_CALL_DEPTH = 20
_MAX_NAME_CHARS = 200
_RESULT = "(result)"
_IN_MEMORY = (":memory:", "sqlite::memory:", "sqlite://", "sqlite:///:memory:")
_HOME_VARIABLES = ("os.environ.HOME", "process.env.HOME", "ENV.HOME", "$_SERVER.HOME", "$ENV.HOME")
_CHANGING_FOLDER = ("os.chdir", "process.chdir", "chdir", "Dir.chdir")
_ITERATING = ("list.each", "list.forEach", "list.map")


def deeds_of(program: Form, size: int, home: Home) -> list[Deed]:
    """`size` is that of its text, to which the time stays proportional."""
    evaluation = _Evaluation(_SPARE_STEPS + _STEPS_PER_CHAR * size, home)
    folder = posixpath.dirname(home.script)
    own: dict[str, Value] = dict.fromkeys(("__file__", "__filename", "__FILE__"), home.script)
    own |= dict.fromkeys(("__dirname", "__DIR__", "__dir__"), folder)
    evaluation.value(program, ChainMap(own if home.script else {}))
    return [deed for deed in evaluation.deeds if not (evaluation.is_in_memory and deed.words[0] == ANY_CLIENT)]


class _Evaluation:
    def __init__(self, steps: int, home: Home) -> None:
        self.deeds: list[Deed] = []
        self.is_in_memory = False  # its settings say so of its database
        self._steps, self._home = steps, home
        self._cwd: str | None = None
        self._methods: dict[str, Closure] = {}
        self._attributes: dict[str, Value] = dict.fromkeys(_HOME_VARIABLES, home.folder)  # by dotted name
        self._results: dict[object, Value] = {}  # a function is gone through once for the same arguments
        self._running: list[int] = []

    def value(self, form: Form, scope: Scope) -> Value:
        value = form if isinstance(form, str) else _FORMS[type(form)](self, form, scope)
        self._steps -= 1 + (len(value) >> 6 if isinstance(value, str | list) else 0)
        if self._steps < 0:
            raise LimitReached("runs code that unfolds into too many steps")
        return value

    def _values(self, given: Iterable[Form], scope: Scope) -> list[Value]:
        values: list[Value] = []
        for form in given:
            value = self.value(form, scope)
            is_spread = isinstance(form, forms.Spread) and isinstance(value, list) and len(values) < MAX_LENGTH
            values += value if is_spread and isinstance(value, list) else [value]
        return values

    def _block(self, form: forms.Block, scope: Scope) -> Value:
        for part in form.parts:
            if isinstance(part, forms.Function):  # it may be called above its definition
                self._function(part, scope)
        values = self._values(form.parts, scope)
        return values[0] if len(values) == 1 else NOT_KNOWN

    def _function(self, form: forms.Function, scope: Scope) -> Value:
        closure = Closure(form, scope)
        if form.name:
            (self._methods if form.is_method else scope)[form.name] = closure
        return closure

    def _member(self, form: forms.Member, scope: Scope) -> Value:
        return self._within(self.value(form.owner, scope), text(self.value(form.key, scope)))

    def _within(self, owner: Value, key: str) -> Value:
        if isinstance(owner, Foreign):
            name = _dotted(owner, key)
            return self._attributes.get(name, Foreign(name))
        if isinstance(owner, dict):
            return owner.get(key, NOT_KNOWN)  # type: ignore[no-any-return]
        if isinstance(owner, list) and re.fullmatch("[0-9]{1,6}", key) and int(key) < len(owner):
            return owner[int(key)]  # type: ignore[no-any-return]
        if isinstance(owner, str) and key == "parent":
            return posixpath.dirname(owner) or "."
        return NOT_KNOWN

    def _assign(self, form: forms.Assign, scope: Scope) -> Value:
        self._bind(form.target, value := self.value(form.value, scope), scope)
        return value

    def _bind(self, target: Form, value: Value, scope: Scope) -> None:
        match target:
            case forms.Name(name):
                scope[name] = value
            case forms.Items(items):
                for at, item in enumerate(items):
                    self._bind(item, self._within(value, str(at)), scope)
            case forms.Table(entries):
                for key, item in entries:
                    self._bind(item, self._within(value, text(self.value(key, scope))), scope)
            case forms.Member(owner, key):
                holder, name = self.value(owner, scope), text(self.value(key, scope))
                if isinstance(holder, dict):
                    holder[name] = value
                elif isinstance(holder, Foreign) and holder != NOT_KNOWN:
                    self._attributes[_dotted(holder, name)] = value

    def _return(self, form: forms.Return, scope: Scope) -> Value:
        scope[_RESULT] = self.value(form.value, scope)
        return NOT_KNOWN

    def _loop(self, form: forms.Loop, scope: Scope) -> Value:
        for item in _rounds(self.value(form.items, scope)):
            self._bind(form.target, item, scope)
            self.value(form.body, scope)
        return NOT_KNOWN

    def _table(self, form: forms.Table, scope: Scope) -> Value:
        table = {text(self.value(key, scope)): self.value(value, scope) for key, value in form.entries}
        self.is_in_memory |= any(value in _IN_MEMORY for value in table.values())
        return table

    def _call(self, form: forms.Call, scope: Scope) -> Value:
        args, method = self._values(form.args, scope), None
        if isinstance(form.callee, forms.Member):
            owner, key = self.value(form.callee.owner, scope), text(self.value(form.callee.key, scope))
            callee, method = self._within(owner, key), self._methods.get(key)
            if isinstance(owner, str | list):
                callee, args = Foreign(f"{'text' if isinstance(owner, str) else 'list'}.{key}"), [owner, *args]
            elif isinstance(owner, Closure) and key in ("new", "call"):
                callee = owner
        else:
            callee = self.value(form.callee, scope)
            method = self._methods.get(callee.name) if isinstance(callee, Foreign) else None
        if isinstance(callee, Closure):
            return self._enter(callee, args)
        result = self._call_library(callee.name, args, form.line) if isinstance(callee, Foreign) else NOT_KNOWN
        return self._enter(method, args) if method else result

    def _call_library(self, name: str, args: Arguments, line: int) -> Value:
        given = args or [NOTHING]
        if compute := _computing(name):
            return compute(given, self._home)
        if name in _CHANGING_FOLDER:
            self._cwd = posixpath.join(self._cwd or "", text(given[0]))[-MAX_LENGTH:]
        elif name.startswith("boto3.client.") and name.count(".") == 2:
            self.deeds.append(Deed(["aws", SOMETHING, name.rpartition(".")[2].replace("_", "-")], line, "", None))
        elif act := _acting(name):
            named = options(args)
            cwd = text(named["cwd"]) if "cwd" in named else self._cwd
            stdin = text(named.get("input", ""))
            self.deeds += [Deed(command, line, stdin, cwd) for command in act(given) if command]
        elif said := spoken(name):
            self.deeds.append(Deed([*said, *words(args)[:1]], line, "", None))
        for callback in (each for each in (*args, *options(args).values()) if isinstance(each, Closure)):
            for item in _rounds(args[0] if name in _ITERATING else NOT_KNOWN):
                self._enter(callback, [item])
        is_in_memory = any(word in _IN_MEMORY for word in words(args)) or IN_MEMORY in args
        return IN_MEMORY if is_in_memory else Foreign(name)

    def _enter(self, closure: Closure, args: Arguments) -> Value:
        function = closure.function
        key = id(function), *(_outline(each) for each in args)
        if key in self._results or id(function) in self._running or len(self._running) > _MAX_CALL_DEPTH:
            return self._results.get(key, NOT_KNOWN)
        scope: Scope = ChainMap({}, closure.scope)
        scope["@_"], named = list(args), options(args)
        for at, parameter in enumerate(function.parameters):
            target = parameter.target
            if isinstance(target, forms.Spread):
                self._bind(target.items, list(args[at:]), scope)
            elif isinstance(target, forms.Name) and target.name in named:
                scope[target.name] = named[target.name]
            else:
                self._bind(target, args[at] if at < len(args) else self.value(parameter.value, scope), scope)
        self._running.append(id(function))
        last = self.value(function.body, scope)
        self._running.pop()
        self._results[key] = scope.maps[0].get(_RESULT, last)
        return self._results[key]


def _dotted(owner: Foreign, key: str) -> str:
    return f"{owner.name}.{key}"[-_MAX_NAME_CHARS:]


def _rounds(items: Value) -> Sequence[Value]:
    """Items that would give the same result count once."""
    if not isinstance(items, list | dict) or not items:
        return [items if isinstance(items, Foreign) else NOT_KNOWN]
    return list({_outline(each): each for each in items}.values())


def _outline(value: Value, depth: int = 2) -> object:
    """Equal for values that cannot be told apart here."""
    if isinstance(value, str):
        return value if value.isascii() or is_known(value) or len(value) > 1 else None
    if isinstance(value, list | dict) and depth:
        items = value.values() if isinstance(value, dict) else value
        return tuple(_outline(each, depth - 1) for each in items)
    if isinstance(value, Closure):
        return id(value.function)
    return value == IN_MEMORY or None


def _by_name(table: dict[str, T]) -> Callable[[str], T | None]:
    return lru_cache(maxsize=4096)(lambda name: next((table[key] for key in table if re.fullmatch(key, name)), None))


_computing, _acting = _by_name(COMPUTING), _by_name(ACTING)

_FORMS: dict[type, Callable[[_Evaluation, Any, Scope], Value]] = {
    forms.Name: lambda _, form, scope: scope.get(form.name, Foreign(form.name)),
    forms.Library: lambda _, form, __: Foreign(form.name),
    forms.Join: lambda self, form, scope: joined(self._values(form.parts, scope)),
    forms.Items: lambda self, form, scope: self._values(form.items, scope),
    forms.Spread: lambda self, form, scope: self.value(form.items, scope),
    forms.Member: _Evaluation._member,
    forms.Table: _Evaluation._table,
    forms.Call: _Evaluation._call,
    forms.Assign: _Evaluation._assign,
    forms.Function: _Evaluation._function,
    forms.Return: _Evaluation._return,
    forms.Loop: _Evaluation._loop,
    forms.Block: _Evaluation._block,
}
