"""Bash's grammar of commands. The tests compare it with `shfmt --to-json` and `bash -n`."""

import re
from collections.abc import Callable

from audit.model.patterns import LazyPattern
from audit.shell.scanner import BadSyntax, Scanner, simplified
from audit.shell.syntax import (
    Assignment,
    Block,
    Branches,
    Computed,
    Conditional,
    Entry,
    For,
    Function,
    Node,
    Parameter,
    Pipeline,
    Redirected,
    Redirection,
    Simple,
    Test,
    Unparsed,
    While,
    Word,
)

DECLARING = frozenset({"export", "local", "declare", "typeset", "readonly"})

_BLANKS = r"(?>[ \t]++|\\\n)*+"
_WORD_ENDS = r"(?=[ \t\n;&|)]|[<>](?!\()|\Z)"
_REDIRECTION = r"(?P<descriptor>\d*+|\{\w+\})(?P<operator><<<|<<-?|<[>&]|>[>&|]|[<>](?!\()|(?<![\d}])&>>?)"
_PLAIN = r"""[^ \t\n|&;<>()'"\\$`*?\[{~]++"""
_MORE_PLAIN = rf"(?> (?!#|\w++\+?=){_PLAIN}(?![^ \t\n;&|)]))*+"  # but no comment, assignment or descriptor
# The words that need no scanner, which are most.
_TOKEN = LazyPattern(
    rf"""{_BLANKS}(?:{_REDIRECTION}|(?P<end>(?=[\n;&|()#]|\Z))"""
    rf"""|(?:(?P<plain>{_PLAIN}{_MORE_PLAIN})|'(?P<single>[^']*+)'|"(?P<double>[^"\\$`]*+)"){_WORD_ENDS}|)"""
)
_ONLY_WORDS = LazyPattern(rf"(?!#|\w++\+?=){_PLAIN}{_MORE_PLAIN}")
_SPACE = LazyPattern(rf"{_BLANKS}(?:#[^\n]*+)?")
_RESERVED = LazyPattern(
    r"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|time|coproc|in|\[\[|[{}]|!(?!\())"
    r"(?=[ \t\n;&|()<>]|\\\n|\Z)|;;&?|;&|[()]"
)
_SEPARATOR = LazyPattern(rf"{_BLANKS}(?:#[^\n]*+)?(&&|\|\||\|&?|;(?![;&])|&|\n|)(?:(?<!\n) ++)?")
_ASSIGNMENT = LazyPattern(rf"{_BLANKS}([A-Za-z_][A-Za-z0-9_]*+)(?:\[([^\]\n]{{0,200}})\])?(\+?)=")
_KEY = LazyPattern(rf"{_BLANKS}\[([^\]\n]{{0,200}})\]=")
_EMPTY_PARENTHESES = LazyPattern(r"[ \t]*\([ \t]*\)")
_TIME_OPTIONS = LazyPattern(r"(?:[ \t]+(?:-p|--)(?=\s))*")
_COPROCESS_NAME = LazyPattern(r"[ \t]+\w+[ \t]+(?=[{(])")
_TEST_OPERATORS = LazyPattern(r"[()|&]+|[<>](?!\()")
_TEST_END = LazyPattern(rf"\]\]{_WORD_ENDS}")
_BLANK_STARTS = (" ", "\n", "\t", "\\", "#")
_CASE_ENDS = (";;", ";&", ";;&", "esac")


def parse(text: str) -> list[Node]:
    """A syntax error ends the list with `Unparsed`. Raises `LimitReached`."""
    if _ONLY_WORDS.fullmatch(text) and not _RESERVED.match(text):  # as a quarter of all lines are
        return [Simple([], [*text.split(" ")], [])]
    return _Parser(text).script()


class _Parser(Scanner):
    _outermost = -1  # the depth of a script's own commands

    def script(self) -> list[Node]:
        nodes: list[Node] = []
        self._outermost, self._unread = self.depth, 0
        try:
            while self._skip_lines():
                if not self._statement(nodes) and self.at < len(self.text):
                    raise self._unexpected()
        except BadSyntax as error:
            nodes.append(Unparsed(self.text[self._unread :], str(error)))
        return nodes

    def body(self, *closers: str) -> list[Node]:
        """The commands up to one of the closers, which is left in place."""
        nodes: list[Node] = []
        with self.nested():
            while self._skip_lines() and self._reserved() not in closers:
                if not self._statement(nodes):
                    break
        if self._reserved() not in closers:
            raise BadSyntax(f"`{closers[-1]}` is missing")
        return nodes

    def _statement(self, nodes: list[Node]) -> bool:
        """Add the pipelines that `&&` and `||` join. Returns whether more may follow."""
        first, joints = len(nodes), []
        while (separator := self._pipeline(nodes)) in ("&&", "||"):
            joints.append(separator)
            if not self._skip_lines():
                raise BadSyntax(f"nothing follows `{separator}`")
        if joints:
            nodes[first:] = [Conditional(nodes[first:], joints)]
        if separator == "&":
            nodes.append(Block([nodes.pop()], is_subshell=True))
        return bool(separator)

    def _pipeline(self, nodes: list[Node]) -> str:
        """Add one. Returns the separator after it."""
        if self.depth == self._outermost:
            self._unread = self.at
        stages = [self._command()]
        while (separator := self._separator()) in ("|", "|&"):
            self._skip_lines()
            stages.append(self._command())
        nodes.append(Pipeline(stages) if len(stages) > 1 else stages[0])
        return separator

    def _separator(self) -> str:
        found = _SEPARATOR.match(self.text, self.at)
        assert found
        self.at = found.end()
        if self.heredocs and found[1] == "\n":
            self.read_heredocs()
        return found[1]

    def _skip_lines(self) -> bool:
        """Returns whether any text is left."""
        while self.text.startswith(_BLANK_STARTS, self.at) and self.match(_SPACE) and self.take("\n"):
            self.read_heredocs()
        return self.at < len(self.text)

    def _reserved(self) -> str | None:
        found = _RESERVED.match(self.text, self.at)
        return found[0] if found else None

    def _keyword(self, keyword: str) -> bool:
        return self._skip_lines() and self._reserved() == keyword and self.take(keyword)

    def _unexpected(self) -> BadSyntax:
        token = self._reserved() or self.text[self.at : self.at + 1].strip()
        return BadSyntax(f"`{token}` is unexpected" if token else "it ends too early")

    def _command(self) -> Node:
        keyword = self._reserved()
        if keyword is None:
            return self._simple()
        if keyword not in _COMPOUND:
            raise self._unexpected()
        self.at += len(keyword)
        node = _COMPOUND[keyword](self)
        redirections = []
        while (token := _TOKEN.match(self.text, self.at)) and token["operator"]:
            redirections.append(self._redirection(token))
        return Redirected(node, redirections) if redirections else node

    def _simple(self) -> Node:
        start, command = self.at, Simple([], [], [])
        words, may_assign = command.words, True
        while True:
            if may_assign and (assignment := self.match(_ASSIGNMENT)):
                command.assignments.append(self._assignment(assignment))
                continue
            token = _TOKEN.match(self.text, self.at)
            assert token
            kind, self.at = token.lastgroup, token.end()
            if kind == "end":
                break
            if kind == "operator":
                command.redirections.append(self._redirection(token))
                continue
            if kind == "plain":
                words += token[kind].split(" ")
            else:
                words.append(token[kind] if kind else self._word())
            may_assign = may_assign and isinstance(words[0], str) and words[0] in DECLARING
        if len(words) == 1 and self.match(_EMPTY_PARENTHESES):
            return self._function_body(str(words[0]), start)
        if not (words or command.assignments or command.redirections):
            raise self._unexpected()
        return command

    def _word(self) -> Word:
        self.match(_SPACE)
        if parts := self.word():
            return simplified(parts)
        raise self._unexpected()

    def _assignment(self, head: re.Match[str]) -> Assignment:
        name, index, appends = head.groups()
        if index is not None:
            value: Word = [Computed(self.word())] if appends else simplified(self.word())
            return Assignment(name, (Entry(self.expanding(index), value),), appends=True)
        if not self.take("("):
            return Assignment(name, simplified(self.word()), bool(appends))
        elements: list[Word | Entry] = []
        while not (self._skip_lines() and self.take(")")):
            key = self.match(_KEY)
            elements.append(Entry(self.expanding(key[1]), simplified(self.word())) if key else self._word())
        return Assignment(name, tuple(elements), bool(appends))

    def _redirection(self, token: re.Match[str]) -> Redirection:
        self.at = token.end()
        redirection = Redirection(token["descriptor"], token["operator"], self._word())
        if redirection.operator in ("<<", "<<-"):
            written = self.text[token.end() : self.at].strip()
            delimiter = (
                redirection.target if isinstance(redirection.target, str) else re.sub(r"""['"\\]""", "", written)
            )
            self.heredocs.append((redirection, delimiter, set("'\"\\").isdisjoint(written)))
            redirection.target = ""
        return redirection

    def _until(self, closer: str) -> list[Node]:
        nodes = self.body(closer)
        if not nodes:
            raise self._unexpected()
        self.expect(closer)
        return nodes

    def _group(self) -> Node:
        return Block(self._until("}"))

    def _parenthesis(self) -> Node:
        self.at -= 1
        if self.text.startswith("((", self.at) and (number := self.arithmetic()):
            return Test([[number]])
        self.at += 1
        return Block(self._until(")"), is_subshell=True)

    def _if(self) -> Node:
        conditions: list[Node] = []
        bodies: list[list[Node]] = []
        while not bodies or self._keyword("elif"):
            conditions += self._until("then")
            bodies.append(self.body("elif", "else", "fi"))
        if self._keyword("else"):
            bodies.append(self.body("fi"))
        self.expect("fi")
        return Conditional([*conditions, Branches(bodies)])

    def _while(self) -> Node:
        return While(self._until("do"), self._until("done"))

    def _for(self) -> Node:
        self.match(_SPACE)
        if self.text.startswith("((", self.at) and (head := self.arithmetic()):
            counter = re.search(r"\w+", str(head.parts[0]))
            return For(counter[0] if counter else "_", [[head]], self._loop_body())
        name = self._word()
        words: list[Word] = [[Parameter("@", quoted=True)]]
        if self._keyword("in"):
            words = []
            while self.match(_SPACE) and (parts := self.word()):
                words.append(simplified(parts))
        return For(str(name), words, self._loop_body())

    def _loop_body(self) -> list[Node]:
        self.match(_SPACE)
        self.take(";")
        for opener, closer in (("do", "done"), ("{", "}")):
            if self._keyword(opener):
                return self._until(closer)
        raise BadSyntax("`do` is missing")

    def _case(self) -> Node:
        words, bodies = [self._word()], []
        if not self._keyword("in"):
            raise BadSyntax("`in` is missing")
        while not self._keyword("esac"):
            self.take("(")
            words.append(self._word())
            while self.match(_SPACE) and self.take("|"):
                words.append(self._word())
            self.expect(")")
            bodies.append(self.body(*_CASE_ENDS))
            if self._reserved() != "esac":
                self.match(_RESERVED)
        return Block([Test(words), Branches(bodies)])

    def _test(self) -> Node:
        words = []
        while not (self._skip_lines() and self.match(_TEST_END)):
            if not self.match(_TEST_OPERATORS):
                words.append(self._word())
        return Test(words)

    def _function(self) -> Node:
        start = self.at - len("function")
        name = self._word()
        self.match(_EMPTY_PARENTHESES)
        return self._function_body(str(name), start)

    def _function_body(self, name: str, start: int) -> Node:
        if not (self._skip_lines() and self._reserved()):
            raise self._unexpected()
        with self.nested():
            return Function(name, self._command(), self.text[start : self.at])

    def _prefixed(self) -> Node:
        """After `!`, `time` or `coproc`, none of which changes what runs."""
        self.match(_SPACE)
        if self.text[self.at : self.at + 1] in ("", "\n", ";"):
            return Block([])
        with self.nested():
            return self._command()

    def _time(self) -> Node:
        self.match(_TIME_OPTIONS)
        if self.text.startswith(" -", self.at):  # the options of the program, as in a shell without this keyword
            self.at = self.text.rindex("time", 0, self.at)
            return self._simple()
        return self._prefixed()

    def _coprocess(self) -> Node:
        self.match(_COPROCESS_NAME)
        return self._prefixed()


_COMPOUND: dict[str, Callable[[_Parser], Node]] = {
    "{": _Parser._group,
    "(": _Parser._parenthesis,
    "if": _Parser._if,
    "while": _Parser._while,
    "until": _Parser._while,
    "for": _Parser._for,
    "select": _Parser._for,
    "case": _Parser._case,
    "[[": _Parser._test,
    "function": _Parser._function,
    "!": _Parser._prefixed,
    "time": _Parser._time,
    "coproc": _Parser._coprocess,
}
