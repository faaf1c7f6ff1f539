"""Which commands of a script must have succeeded if the script has. In `pytest | tail`, only `tail` must."""

from audit.shell.builtins import BUILTINS
from audit.shell.syntax import Block, Conditional, For, Function, Node, Pipeline, Redirected, Simple

_FAILING = ("exit", "return", "false")


def vouched_for(script: list[Node]) -> list[Node]:
    """The script without the other commands. What only prepares the shell stays."""
    return _Script().body(script)


class _Script:
    def __init__(self) -> None:
        self._stops_at_errors = self._fails_with_pipes = False

    def body(self, nodes: list[Node]) -> list[Node]:
        kept = []
        for at, node in enumerate(nodes, 1):
            self._note_options(node)
            is_fatal = self._stops_at_errors and not isinstance(node, Conditional)  # `set -e` passes over `a && b`
            kept += self._node(node) if is_fatal or at == len(nodes) else _preparations(node)
        return kept

    def _node(self, node: Node) -> list[Node]:
        match node:
            case Simple():
                return [node]
            case Pipeline() if self._fails_with_pipes:
                return [node]
            case Pipeline(stages):
                return self._node(stages[-1])
            case Block(body, is_subshell):
                return [Block(self.body(body), is_subshell)]
            case Redirected(inner, redirections):
                return [Redirected(Block(self._node(inner)), redirections)]
            case For(name, words, body) if self._stops_at_errors:
                return [For(name, words, self.body(body))]
            case Conditional(body, joints) if joints:
                return self._joined(body, joints)
        return _preparations(node)

    def _joined(self, nodes: list[Node], joints: list[str]) -> list[Node]:
        """Whatever stands before an `||` may have failed, and what stands right behind it need not have run."""
        excuses = (at for at, joint in enumerate(joints, 1) if joint == "||" and not _fails(nodes[at]))
        last_excuse = max(excuses, default=-1)
        kept = []
        for at, node in enumerate(nodes):
            self._note_options(node)
            kept += self._node(node) if at > last_excuse else _preparations(node)
        return kept

    def _note_options(self, node: Node) -> None:
        words = _words(node)
        if words[:1] == ["set"]:
            self._stops_at_errors |= any(word.startswith("-") and "e" in word for word in words)
            self._stops_at_errors &= "+e" not in words
            self._fails_with_pipes |= "pipefail" in words


def _preparations(node: Node) -> list[Node]:
    """Such as `cd` and assignments."""
    if isinstance(node, Conditional) and node.joints:
        return [kept for each in node.body for kept in _preparations(each)]
    is_builtin = isinstance(node, Simple) and (not node.words or _words(node)[0] in BUILTINS)
    return [node] if is_builtin or isinstance(node, Function) else []


def _fails(node: Node) -> bool:
    words = _words(node.body[-1] if isinstance(node, Block) and node.body else node)
    return bool(words) and words[0] in _FAILING and words[1:] != ["0"]


def _words(node: Node) -> list[str]:
    """Those that need an expansion are empty."""
    words = node.words if isinstance(node, Simple) else []
    return [word if isinstance(word, str) else "" for word in words]
