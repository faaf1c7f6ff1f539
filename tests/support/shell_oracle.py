"""Other parsers to hold ours against. `shfmt --to-json` and `bash -n` only parse: nothing is ever run.

`python -m tests.support.shell_oracle FILE` measures the agreement on JSON lines with `command`.
"""

import json
import random
import subprocess
import sys
from collections import Counter

from msgspec import Struct

from audit.shell import syntax
from audit.shell.parser import DECLARING, parse
from audit.shell.scanner import unescape
from tests.support.tools import program

_NO_CALLS = {*DECLARING, "let", "nameref"}  # to shfmt these are clauses


def _nodes(value):
    if isinstance(value, Struct):
        yield value
        value = [getattr(value, name) for name in value.__struct_fields__]
    for each in value if isinstance(value, list | tuple) else ():
        yield from _nodes(each)


def _our_text(word):
    parts = [word] if isinstance(word, str) else word
    texts = [part if isinstance(part, str) else getattr(part, "text", None) for part in parts]
    return None if None in texts else "".join(texts)


def _plain(texts):
    """Each word's text, where neither an expansion nor an escape is in the way of comparing it."""
    return tuple(text and "".join(filter(str.isalnum, text)) for text in texts)


def our_calls(text):
    """Every simple command with its words, or None for a syntax error."""
    nodes = list(_nodes(parse(text)))
    if any(isinstance(node, syntax.Unparsed) for node in nodes):
        return None
    calls = [list(map(_our_text, node.words)) for node in nodes if isinstance(node, syntax.Simple) and node.words]
    return Counter(_plain(call) for call in calls if call[0] not in _NO_CALLS)


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _objects(each)


def _their_text(node):
    if node.get("Type") == "SglQuoted" and node.get("Dollar"):
        return unescape(node.get("Value", ""))
    if node.get("Type") in ("Lit", "SglQuoted"):
        return node.get("Value", "")
    if node.get("Type") == "ExtGlob":
        return node["Pattern"]["Value"]
    texts = list(map(_their_text, node.get("Parts", ()))) if node.get("Type") in (None, "DblQuoted") else [None]
    return None if None in texts else "".join(texts)


def shfmt_calls(text):
    done = subprocess.run([program("shfmt"), "--to-json", "-ln", "bash"], input=text.encode(), capture_output=True)
    if done.returncode:
        return None
    nodes = _objects(json.loads(done.stdout))
    calls = [
        list(map(_their_text, node["Args"])) for node in nodes if node.get("Type") == "CallExpr" and "Args" in node
    ]
    return Counter(_plain(call) for call in calls if call[0] not in _NO_CALLS)


def bash_accepts(text):
    argv = [program("bash"), "-O", "extglob", "-n"]
    return subprocess.run(argv, input=text.encode(), capture_output=True).returncode == 0


def comparison(text):
    ours, theirs, is_valid = our_calls(text), shfmt_calls(text), bash_accepts(text)
    if (theirs is not None) != is_valid:
        return "the others disagree, and we side with " + ("bash" if (ours is not None) == is_valid else "shfmt")
    return "different" if ours != theirs else "same commands" if is_valid else "all three refuse it"


_WORDS = (
    *("a", "-x", "b/c.d", "'it;s'", '"two words"', r"a\ b", "$v", '"${v:-a b}"', "${v%%/*}", "a#b", "*.txt", "{a,b}"),
    *(
        "$'a\\'b'",
        '"a\\"b"',
        "$((1 + (2 << 3)))",
        "done",
        "'#'",
        '""',
        "a$",
        "@(a|b)",
        "x=1",
        "{}",
        "\\\n z",
        "'$(no)'",
    ),
)
_AROUND_A_SCRIPT = ("$( %s )", '"a $( %s ) b"', "<( %s )", "${v:-$( %s )}", '"$(( $( %s ) + 1 ))"')
_REDIRECTS = ("> f", "2>&1", ">> 'a b'", "&> f", "< f", "<<< $v", "3<> f", ">| f")
_COMPOUNDS = (
    *("%s; %s", "%s && %s", "%s ||\n%s", "{ %s; } | { %s; }", "%s & %s", "%s # it's (\n%s", "( %s ) > f; %s"),
    *("if %s; then %s; fi", "if a; then %s; elif b; then c; else %s; fi", "while %s; do %s; done < f"),
    *("for i in a 'b c'\ndo %s\ndone; %s", "for ((i = 0; i < 2; i++)); do %s; done; %s", "f() { %s; }; %s"),
    *("case $v in a|b) %s;; (c) %s;& *) ;; esac", "function g { %s; }\n%s", "[[ $v =~ ^(a|b)$ && a < b ]] && %s; %s"),
    *("v=(a $( %s )); %s", "! { %s; }; time { %s; }", "{ cat <<'E' | b\n$(no) ' )\nE\n%s; }; %s"),
    *("{ cat <<-E <<F\n\t' $(yes) `also`\n\tE\nE\nF\n%s; }; %s", "(( v < 2 )) || %s; %s", "v=`a \\`b\\`` c; %s; %s"),
)


def generated(seed):
    """A valid script of nested constructs."""
    rng = random.Random(seed)

    def word(depth):
        return rng.choice(_AROUND_A_SCRIPT) % script(depth - 1) if depth and rng.random() < 0.15 else rng.choice(_WORDS)

    def script(depth):
        if depth and rng.random() < 0.7:
            return rng.choice(_COMPOUNDS) % (script(depth - 1), script(depth - 1))
        words = [word(depth) for _ in range(rng.randrange(4))] + rng.sample(_REDIRECTS, rng.randrange(2))
        return " ".join([f"p{rng.randrange(100)}", *words])

    return script(3)


if __name__ == "__main__":
    with open(sys.argv[1]) as lines:
        commands = [json.loads(line)["command"] for line in lines]
    results = list(map(comparison, commands))
    for command, result in zip(commands, results, strict=True):
        if result != "same commands":
            print(f"{result}: {command!r}")
    print(Counter(results))
