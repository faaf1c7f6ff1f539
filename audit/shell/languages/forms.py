"""The few forms of a program that matter here. Each language's parser is translated into them."""

from collections.abc import Sequence

from msgspec import Struct


class Name(Struct):
    """A variable, or else the dotted name of something in a library."""

    name: str


class Library(Struct):
    """What an import gives."""

    name: str


class Member(Struct):
    owner: "Form"
    key: "Form"


class Join(Struct):
    """Texts, or lists, one after the other."""

    parts: Sequence["Form"]


class Items(Struct):
    items: Sequence["Form"]


class Spread(Struct):
    """Among items or arguments: all that a list holds."""

    items: "Form"


class Table(Struct):
    entries: Sequence[tuple["Form", "Form"]]


class Call(Struct):
    """Keyword arguments come as a table, after the others."""

    callee: "Form"
    args: Sequence["Form"]
    line: int


class Assign(Struct):
    target: "Form"
    value: "Form"


class Function(Struct):
    name: str  # empty for one that is only a value
    parameters: Sequence[Assign]  # each with its default
    body: "Form"
    is_method: bool = False


class Return(Struct):
    value: "Form"


class Loop(Struct):
    target: "Form"
    items: "Form"
    body: "Form"


class Block(Struct):
    """All else. Each part runs, so every branch counts as taken; with only one, the block has its value."""

    parts: Sequence["Form"] = ()


Form = str | Name | Library | Member | Join | Items | Spread | Table | Call | Assign | Function | Return | Loop | Block

NOTHING = Block()
RUN_BY_A_SHELL = Library("`")  # what backticks call
_CONSTRUCTORS = ("__init__", "constructor", "__construct", "initialize")


def class_of(name: str, members: Sequence[Form]) -> Form:
    """Its methods are found by their names alone, and calling the class calls its constructor."""
    functions = [each for each in members if isinstance(each, Function)]
    for function in functions:
        function.is_method = True
    return Block([*members, *(Assign(Name(name), each) for each in functions if each.name in _CONSTRUCTORS), NOTHING])
