"""The syntax tree. It keeps what decides which commands run, and drops the conditions under which they do."""

from msgspec import Struct


class Quoted(Struct):
    text: str


class Parameter(Struct):
    """`$name`, or `${name[index]:-argument}` with any operator. That of `${!name[@]}` is `!`."""

    name: str
    quoted: bool
    operator: str = ""
    argument: "Word" = ""
    index: str | None = None


class Substitution(Struct):
    opener: str  # $(  `  <(  >(
    body: "list[Node]"
    quoted: bool = False


class Computed(Struct):
    """An expansion whose value is not followed, such as arithmetic. Its parts may still run commands."""

    parts: "list[Part]"
    is_number: bool = False


Part = str | Quoted | Parameter | Substitution | Computed  # a `str` is unquoted text
Word = str | list[Part]  # a `str` needs no expansion at all


class Entry(Struct):
    """`[key]=value`, of an array."""

    key: Word
    value: Word


class Assignment(Struct):
    name: str
    value: Word | tuple[Word | Entry, ...]  # a tuple is an array
    appends: bool = False


class Redirection(Struct):
    descriptor: str
    operator: str
    target: Word


class Simple(Struct):
    assignments: list[Assignment]  # also those that follow `export` and its kin
    words: list[Word]
    redirections: list[Redirection]


class Pipeline(Struct):
    stages: "list[Node]"


class Block(Struct):
    """Commands in a row: `{ }`, `( )` and a background job."""

    body: "list[Node]"
    is_subshell: bool = False


class Conditional(Struct):
    """An `if`, or commands that `&&` and `||` join: the later ones hang on the earlier."""

    body: "list[Node]"
    joints: list[str] = []  # the `&&` or `||` after each but the last; none for an `if`


class Branches(Struct):
    """Of `if` and `case`: one of them runs."""

    bodies: "list[list[Node]]"


class For(Struct):
    name: str
    words: list[Word]
    body: "list[Node]"


class While(Struct):
    condition: "list[Node]"
    body: "list[Node]"


class Test(Struct):
    """Words that are expanded but not run: of `[[ ]]`, `(( ))` and `case`."""

    words: list[Word]


class Redirected(Struct):
    node: "Node"
    redirections: list[Redirection]


class Function(Struct):
    name: str
    body: "Node"
    source: str


class Unparsed(Struct):
    """The rest of a script, from the command with a syntax error on."""

    text: str
    problem: str


Node = Simple | Pipeline | Block | Conditional | Branches | For | While | Test | Redirected | Function | Unparsed
