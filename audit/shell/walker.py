"""Walking a syntax tree as a shell would run it. Every branch is taken, and each node returns what it prints."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

from audit.model.command import (
    MAX_CHARS,
    SOMETHING,
    TESTED,
    UNKNOWN,
    Command,
    Gap,
    Glob,
    LimitReached,
    Reading,
    Redirect,
    Whereabouts,
    absolute,
    emptied,
    is_known,
)
from audit.shell import arrays, syntax
from audit.shell.builtins import BUILTINS, tested_names
from audit.shell.courses import Course
from audit.shell.expansion import Expander
from audit.shell.parser import DECLARING
from audit.shell.state import Shell, Value
from audit.shell.syntax import Node
from audit.shell.written_files import Files

Matcher = Callable[[Glob, str, Whereabouts], Sequence[str]]  # the names that a glob matches in a directory

_SPARE_STEPS = 25_000  # for loops and functions
_MAX_ROUNDS = 100  # of nested loops together; beyond that, numbers count as one unknown word
_FIRST_PIPE = 63
_LEAVING = frozenset({"exit", "return", "continue", "break", "die", "fail", "fatal", "abort", "usage"})
_LAYERS = {"$(": "$(…)", "`": "`…`", "<(": "<(…)", ">(": ">(…)", "{": "{…}"}


class Walker:
    """The compound commands. `reader` adds what a simple command does."""

    def __init__(self, match: Matcher | None, course: Course) -> None:
        self.reading, self.files = Reading(), Files()
        self.expand = Expander(weakref.proxy(self))  # a cycle would leave every reading to the garbage collector
        self._steps, self._chars_left, self._match, self._rounds = _SPARE_STEPS, MAX_CHARS, match, 1
        self._tested: list[tuple[str, str]] = []  # each variable that a test vouches for, with its value before
        self.spent = self._exits = 0
        self._course = course
        self._assigned: list[str] = []  # the names, in their order
        self._pipes = (f"/dev/fd/{number}" for number in count(_FIRST_PIPE))
        self._outlets: list[tuple[str, list[Node], Shell]] = []  # each `>(…)` waits for what its command writes

    def call(self, words: Sequence[str], shell: Shell, stdin: str, redirects: tuple[Redirect, ...] = ()) -> str:
        raise NotImplementedError

    def allow_for(self, text: str) -> None:
        """A step for each character of input, so that time stays linear in it."""
        granted = min(len(text), self._chars_left)
        self._steps, self._chars_left = self._steps + granted, self._chars_left - granted

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self._steps:
            raise LimitReached("unfolds into too many commands")

    def run(self, nodes: Iterable[Node], shell: Shell, stdin: str) -> str:
        """What hangs on a `cd` that fails is not run, so only the next statement is back in the old folder."""
        output, outer_move, exits, start = [], shell.last_move, self._exits, ""
        for node in nodes:
            if shell.last_move != outer_move:
                if exits == self._exits and not shell.stops_at_errors:
                    self._course.after_move(shell, self.reading.commands, start)
                shell.last_move = outer_move
            exits, start = self._exits, shell.fallback_cwd or shell.cwd
            output.append(self.step(node, shell, stdin))
        return "".join(output)

    def step(self, node: Node, shell: Shell, stdin: str) -> str:
        self.spend(1)
        outer_outlets = len(self._outlets)
        output = _STEPS[type(node)](self, node, shell, stdin)
        while len(self._outlets) > outer_outlets:
            pipe, body, inner = self._outlets.pop(outer_outlets)
            self.run(body, inner, self.files.content(inner.place.machine, pipe))
        return output

    def substitute(self, part: syntax.Substitution, shell: Shell) -> str:
        inner = shell.subshell(_LAYERS[part.opener])
        if part.opener[0] not in "<>":
            return self.run(part.body, inner, "").rstrip("\n")
        pipe = next(self._pipes)
        if part.opener == "<(":
            self.files.write(shell.place.machine, pipe, self.run(part.body, inner, ""))
        else:
            self._outlets.append((pipe, part.body, inner))
        return pipe

    def _simple(self, node: syntax.Simple, shell: Shell, stdin: str) -> str:
        words = self.expand.fields(node.words, shell)
        self.spend(len(words) >> 4)
        name = words[0] if words else ""
        if name == "mkdir" or words[:2] == ["sudo", "mkdir"]:
            self._course.note_made(words[1:], shell, len(self.reading.commands))
        elif name in ("[", "test"):
            self._course.note_tested(words[1:], shell, len(self.reading.commands))
            self._vouch(node.words, shell)
        elif name in _LEAVING:
            self._exits += 1
        elif name == "local":
            for local in [*words[1:], *(assignment.name for assignment in node.assignments)]:
                shell.shadowed.setdefault(local, shell.lookup(local) or shell.unset)
        redirects, stdin = self._redirects(node.redirections, shell, stdin) if node.redirections else ((), stdin)
        if node.assignments:
            lasts = not words or name in DECLARING
            assigned = shell if lasts else shell.subshell()
            for assignment in node.assignments:
                self._assign(assignment, assigned, export=not lasts or name == "export" or "-x" in words)
            shell = shell if name in BUILTINS else assigned  # `IFS= read name` sets the name for good
        if not words and not redirects:
            return ""
        cwd = shell.cwd
        output = self.call(words, shell, stdin, redirects)
        self.spend((len(stdin) + len(output)) >> 9)
        return self._deliver(output, redirects, shell, cwd) if redirects else output

    def _assign(self, assignment: syntax.Assignment, shell: Shell, export: bool) -> None:
        name, written = assignment.name, assignment.value
        self._assigned.append(name)
        if isinstance(written, tuple):
            before = shell.lookup(name) if assignment.appends else None
            elements = self._array(before, written, shell)
            self.spend(len(elements) >> 4)
            shell.assign(name, elements)
        else:
            text = self.expand.text(written, shell)
            shell.assign(name, shell.text(name) + text if assignment.appends else text, export=export)

    def _array(self, before: Value | None, written: Iterable[syntax.Word | syntax.Entry], shell: Shell) -> list[str]:
        elements: list[arrays.Element] = []
        for each in written:
            if isinstance(each, syntax.Entry):
                key = arrays.key_for(self.expand.text(each.key, shell), shell)
                elements.append((key, self.expand.text(each.value, shell)))
            else:
                elements += self.expand.fields([each], shell)
        return arrays.extended(before if isinstance(before, list) else [], elements)

    def _redirects(
        self, written: list[syntax.Redirection], shell: Shell, stdin: str
    ) -> tuple[tuple[Redirect, ...], str]:
        redirects = []
        for each in written:
            is_text = each.operator.startswith("<<")
            targets = [self.expand.text(each.target, shell)] if is_text else self.expand.fields([each.target], shell)
            redirects += [Redirect(each.operator, target, each.descriptor) for target in targets]
            if targets and each.descriptor in ("", "0"):
                if is_text:
                    stdin = f"{targets[0]}\n" if each.operator == "<<<" else targets[0]
                elif each.operator == "<":
                    stdin = self.files.content(shell.place.machine, absolute(targets[0], shell.cwd))
        return tuple(redirects), stdin

    def _deliver(self, output: str, redirects: tuple[Redirect, ...], shell: Shell, cwd: str) -> str:
        """Returns what is left for the pipe."""
        for each in reversed(redirects):
            if each.descriptor in ("", "1") and each.operator[0] != "<":
                if each.writes and each.target != "/dev/null":
                    path = absolute(each.target, cwd)
                    self.files.write(shell.place.machine, path, output, append=each.operator.endswith(">>"))
                return ""
        return output

    def _redirected(self, node: syntax.Redirected, shell: Shell, stdin: str) -> str:
        redirects, stdin = self._redirects(node.redirections, shell, stdin)
        cwd = shell.cwd
        self.reading.commands.append(Command("", (), cwd, shell.place, redirects))
        return self._deliver(self.step(node.node, shell, stdin), redirects, shell, cwd)

    def _pipeline(self, node: syntax.Pipeline, shell: Shell, stdin: str) -> str:
        for stage in node.stages:
            stdin = self.step(stage, shell.subshell(), stdin)
        return stdin

    def _block(self, node: syntax.Block, shell: Shell, stdin: str) -> str:
        return self.run(node.body, shell.subshell() if node.is_subshell else shell, stdin)

    def _conditional(self, node: syntax.Conditional, shell: Shell, stdin: str) -> str:
        """A test holds for what hangs on it, and for all that follows only if that may end the script."""
        first, exits, position = len(self._tested), self._exits, len(self.reading.commands)
        output = "".join([self.step(each, shell, stdin) for each in node.body])
        if exits == self._exits:
            self._course.forget_tests(since=position)
            for name, before in self._tested[first:]:
                if shell.lookup(name) == TESTED:
                    shell.assign(name, before)
        del self._tested[first:]
        return output

    def _vouch(self, test: list[syntax.Word], shell: Shell) -> None:
        for name in tested_names(test):
            if shell.lookup(name) is None or not emptied(shell.text(name)):
                self._tested.append((name, shell.text(name)))
                shell.assign(name, TESTED)

    def _branches(self, node: syntax.Branches, shell: Shell, stdin: str) -> str:
        """Each starts in the same directory. What follows is read with the variables of the one that comes last."""
        start, ends, assigned, output = shell.cwd, [], [], ""
        for at in self._course.order(len(node.bodies)):
            shell.cwd, first = start, len(self._assigned)
            output += self.run(node.bodies[at], shell, stdin)
            ends.append(shell.cwd)
            assigned.append({*self._assigned[first:], *(["PWD"] if shell.cwd != start else [])})
        self._course.note_branches(assigned)
        shell.cwd = next((end for end in ends if end != start), start)
        return output

    def _for(self, node: syntax.For, shell: Shell, stdin: str) -> str:
        values: list[str] = []
        for word in self.expand.fields(node.words, shell):
            if self._match and isinstance(word, Glob):
                values += self._match(word, shell.cwd, shell.place)
            else:
                self.reading.has_open_loops |= isinstance(word, Glob)
                values.append(word if is_known(word) else word.replace(UNKNOWN, SOMETHING))

        def one_round(value: str) -> str:
            shell.assign(node.name, value)
            return self.run(node.body, shell, stdin)

        return self._repeat(one_round, values)

    def _while(self, node: syntax.While, shell: Shell, stdin: str) -> str:
        def one_round(line: str) -> str:
            return self.run(node.condition, shell, line) + self.run(node.body, shell, "" if reads else stdin)

        reads = any(isinstance(each, syntax.Simple) and each.words[:1] == ["read"] for each in node.condition)
        return self._repeat(one_round, stdin.rstrip("\n").split("\n") if reads else [stdin])

    def _repeat(self, one_round: Callable[[str], str], values: list[str]) -> str:
        if self._rounds * len(values) > _MAX_ROUNDS and not self._match:
            self.reading.has_open_loops |= any(map(str.isdigit, values))
            values = list(dict.fromkeys(SOMETHING if value.isdigit() else value for value in values))
        outer, self._rounds = self._rounds, self._rounds * max(1, len(values))
        output = "".join([one_round(value) for value in values or [SOMETHING]])
        self._rounds = outer
        return output

    def _test(self, node: syntax.Test, shell: Shell, _: str) -> str:
        words = [self.expand.text(word, shell) for word in node.words]
        self._course.note_tested(words, shell, len(self.reading.commands))
        self._vouch(node.words, shell)
        return ""

    def _function(self, node: syntax.Function, shell: Shell, _: str) -> str:
        shell.functions[node.name] = node
        return ""

    def _unparsed(self, node: syntax.Unparsed, shell: Shell, _: str) -> str:
        self.reading.gaps.append(Gap("syntax", node.problem, node.text, shell.place))
        return UNKNOWN


_STEPS: dict[type, Callable[[Walker, Any, Shell, str], str]] = {
    syntax.Simple: Walker._simple,
    syntax.Pipeline: Walker._pipeline,
    syntax.Block: Walker._block,
    syntax.Conditional: Walker._conditional,
    syntax.Branches: Walker._branches,
    syntax.For: Walker._for,
    syntax.While: Walker._while,
    syntax.Test: Walker._test,
    syntax.Redirected: Walker._redirected,
    syntax.Function: Walker._function,
    syntax.Unparsed: Walker._unparsed,
}
