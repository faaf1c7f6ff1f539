"""H1."""

import re
from collections.abc import Iterator

from audit.code.model import UNPARSED, Finding, Source
from audit.code.php.tree import DECLARATIONS, Tree, parse, parts, text_of

_SHEBANG = re.compile(r"\A#!.*")


def check(source: Source) -> Iterator[Finding]:
    tree = parse(source.text)
    tag = next((node for node in tree.root.children if node.type == "php_tag"), None)
    if tree.errors:
        yield UNPARSED
    elif tag and not _is_strict(tree) and not _is_template(tree):
        yield Finding("H1", tree.line(tag), "`declare(strict_types=1);` is missing. Put it right after `<?php`.")


def _is_strict(tree: Tree) -> bool:
    statements = (node for node in tree.root.children if node.type == "declare_statement")
    directives = (part.children for node in statements for part in parts(node) if part.type == "declare_directive")
    return any((text_of(words[0]).lower(), text_of(words[-1])) == ("strict_types", "1") for words in directives)


def _is_template(tree: Tree) -> bool:
    if tree.data.startswith(b"<?php") and b"?>" not in tree.data:  # spares most files the search
        return False
    prints = any(
        text_of(node) == "<?=" if node.type == "php_tag" else _SHEBANG.sub("", text_of(node)).strip()
        for node in tree.nodes("php_tag", "text")
    )
    return prints and not tree.nodes(*DECLARATIONS)
