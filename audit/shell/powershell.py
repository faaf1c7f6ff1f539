"""Enough of PowerShell and cmd.exe to tell commands from text, as the same syntax tree."""

import re

from audit.model.command import MAX_LAYERS, UNKNOWN, LimitReached
from audit.model.patterns import LazyPattern
from audit.shell.parser import parse
from audit.shell.scanner import TOO_DEEP, BadSyntax
from audit.shell.syntax import (
    Assignment,
    Computed,
    Node,
    Parameter,
    Part,
    Pipeline,
    Quoted,
    Redirection,
    Simple,
    Substitution,
    Test,
    Unparsed,
    Word,
)

_TOKEN = r"""(?sx)
    (?P<space>(?:[ \t\r]|`\r?\n|<\#.*?(?:\#>|\Z))+|(?<![^\s;])\#[^\n]*)
  | @'\r?\n(?P<here>.*?)(?:\n'@|\Z) | '(?P<single>(?>[^']|'')*+)'
  | @"\r?\n(?P<expanding>.*?)(?:\n"@|\Z) | "(?P<double>(?>[^"`]|`.|"")*+)"
  | (?P<redirect>[\d*]?>>?(?:&\d)?) | (?P<separator>&&|\|\||[;\n|&])
  | (?P<open>[$@]?\(|@?\{) | (?P<close>[)}])
  | \$(?P<variable>[\w:]+|\{[^}]*\}) | `(?P<escaped>.?) | (?P<text>[^\s'"`$;|&(){}>]+|\$|\s)
"""
_IN_STRING = r"(?s)`(.)|\$\(((?>[^()]|\([^()]*\))*+)\)|\$([\w:]+)|([^`$]+|.)"
_CMDLET = r"\b[A-Z][a-z]++-[A-Z][A-Za-z]+\b"
_OF_WINDOWS = LazyPattern(rf"\s*+(?:\$\w+\s+=\s|[A-Z]:\\|(?i:rd|rmdir|del) /[a-zA-Z] |[(&{{ ]*{_CMDLET})")
_RUNS_ITS_BLOCK = ("invoke-command", "icm")
_CONSTANTS = {"true": "$true", "false": "$false", "null": "/dev/null", "env:systemdrive": "C:"}
_CONSTANTS |= dict.fromkeys(("env:systemroot", "env:windir"), "C:\\Windows")
_CONSTANTS |= {"env:userprofile": "C:\\Users\\user"}


def parse_for_login_shell(text: str) -> list[Node]:
    """A remote user's shell has no name in the command line, but a cmdlet or a drive letter gives PowerShell away."""
    if _OF_WINDOWS.match(text):
        return parse_powershell(text)
    nodes = parse(text)
    is_no_posix = bool(nodes) and isinstance(nodes[-1], Unparsed) and re.search(_CMDLET, text)
    return parse_powershell(text) if is_no_posix else nodes


def parse_powershell(text: str, depth: int = 0) -> list[Node]:
    parser, nodes = _Parser(text), list[Node]()
    try:
        parser.statements(nodes, depth, is_nested=False)
    except BadSyntax as error:
        nodes.append(Unparsed(text[parser.statement_start :], str(error)))
    return nodes


def parse_cmd(text: str) -> list[Node]:
    statements = re.findall(r'(?:"[^"]*"?|\^.|[^&|\n"])+', text)
    commands = [[word.replace('"', "") for word in re.findall(r'(?:"[^"]*"?|[^\s"])+', each)] for each in statements]
    return [Simple([], list(words), []) for words in commands if words]


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at, self.statement_start = text, 0, 0
        self._token = re.compile(_TOKEN)

    def statements(self, nodes: list[Node], depth: int, is_nested: bool = True) -> None:
        if depth > MAX_LAYERS:
            raise LimitReached(TOO_DEEP)
        stages: list[Node] = []
        while True:
            if not is_nested and not stages:
                self.statement_start = self._at
            words, end = self._words(depth)
            if words:
                stages.append(_command(words))
            if end != "|" and stages:
                nodes.append(Pipeline(stages) if len(stages) > 1 else stages[0])
                stages = []
            if end in ("", ")", "}"):
                if bool(end) != is_nested:
                    raise BadSyntax("its brackets do not match")
                return

    def _words(self, depth: int) -> tuple[list[list[Part]], str]:
        """Up to the end of a command, which is returned too."""
        words: list[list[Part]] = [[]]
        while self._at < len(self._text):
            token = self._token.match(self._text, self._at)
            if not token:
                raise BadSyntax("a quote is not closed")
            self._at, kind = token.end(), str(token.lastgroup)
            if token[0] == "&" and not any(words):
                words[-1].append("")  # the call operator, after which a string is a command
            elif kind in ("separator", "close"):
                return list(filter(None, words)), token[0]
            elif kind in ("space", "redirect"):
                words += [[token[0]], []] if kind == "redirect" else [[]]
            elif kind == "open":
                words[-1].append(self._bracketed(token[0], words[0] or words[-1], depth))
            else:
                words[-1] += _parts(kind, token[kind], depth)
        return list(filter(None, words)), ""

    def _bracketed(self, opener: str, first_word: list[Part], depth: int) -> Part:
        start, body = self._at - 1, list[Node]()
        self.statements(body, depth + 1)
        if opener == "{" and first_word and str(first_word[0]).lower() in _RUNS_ITS_BLOCK:
            return Quoted(self._text[start : self._at])
        return Computed([Substitution("{" if "{" in opener else "$(", body)])


def _parts(kind: str, text: str, depth: int) -> list[Part]:
    if kind == "variable":
        name = text.strip("{}").lower()
        if name in _CONSTANTS:
            return [Quoted(_CONSTANTS[name])]
        return [Parameter("HOME" if name == "home" else name, True)]
    if kind not in ("double", "expanding"):
        return [text if kind == "text" else Quoted(text.replace("''", "'"))]
    parts: list[Part] = [Quoted("")]
    for escaped, code, variable, plain in re.findall(_IN_STRING, text.replace('""', '"')):
        if code:
            parts.append(Computed([Substitution("$(", parse_powershell(code, depth + 1))]))
        else:
            parts += _parts("variable", variable, depth) if variable else [Quoted(escaped or plain)]
    return parts


def _command(words: list[list[Part]]) -> Node:
    first = words[0][0]
    if isinstance(first, Parameter) and len(words) > 2 and words[1] == ["="]:
        is_text = isinstance(words[2][0], Quoted) or (len(words) == 3 and str(words[2][0])[:1].isdigit())
        value: Word = words[2] if is_text else [Computed([Substitution("$(", [_command(words[2:])])])]
        return Simple([Assignment(first.name, value)], [], [])
    if isinstance(first, Quoted) and len(words) == 1:
        return Simple([], ["echo", words[0]], [])
    if not isinstance(first, str) or words[1:2] == [["="]]:
        return Test(list(words))
    has_prefix = words[0] in ([""], ["."], ["return"])
    command, rest = Simple([], [], []), iter(words[1:] if has_prefix else words)
    for word in rest:
        if isinstance(word[0], str) and (redirect := re.fullmatch(r"([\d*]?)(>>?)(&\d)?", word[0])):
            if not redirect[3]:
                command.redirections.append(Redirection(redirect[1], redirect[2], next(rest, UNKNOWN)))
        else:
            command.words.append(word)
    return command


PARSERS = {"powershell": parse_powershell, "cmd": parse_cmd, "login": parse_for_login_shell}
