"""php-class: every class name must name a class."""

from collections.abc import Iterator

from audit.code.model import UNPARSED, Finding, Source
from audit.code.php import interpreter
from audit.code.php.lookup import Lookup
from audit.code.php.names import Reference, namespace_of, short
from audit.code.php.tree import text_of

RULE = "php-class"

_NEVER_LOADS = ("constant", "type")


def check(source: Source) -> Iterator[Finding]:
    lookup = Lookup(source)
    if lookup.names.tree.root.has_error:
        yield UNPARSED
        return
    if problem := lookup.project.problem:
        text = f"{lookup.project.root}/composer.json cannot be read ({problem}), so classes are not checked. Mend it."
        yield Finding(RULE, None, text, "warn")
        return
    for reference in lookup.names.references:
        judge = _imported if _rests_on_import(lookup, reference) else _written
        yield from judge(lookup, reference)


def _rests_on_import(lookup: Lookup, reference: Reference) -> bool:
    """After `use App\\Domain`, which exists, it is `Domain\\Order` itself that is right or wrong."""
    if not reference.is_imported:
        return reference.use == "import"
    return "\\" not in text_of(reference.node) or not lookup.project.has_namespace(namespace_of(reference.name))


def _imported(lookup: Lookup, reference: Reference) -> Iterator[Finding]:
    """Only a warning: the class may be the next file to be written."""
    name, written = reference.name, text_of(reference.node)
    is_first_mention = reference.use == "import" or "\\" in written
    if is_first_mention and lookup.is_missing(name) and not lookup.is_namespace(name):
        others = " or ".join(f"`{other}`" for other in lookup.namesakes(name))
        fix = f"Did you mean {others}?" if others else "Create it next, or correct the name."
        yield Finding(RULE, lookup.names.tree.line(reference.node), f"`{name}` does not exist yet. {fix}", "warn")


def _written(lookup: Lookup, reference: Reference) -> Iterator[Finding]:
    name, written = reference.name, text_of(reference.node)
    is_neighbour = bool(reference.namespace) and "\\" not in written
    if lookup.project.has_map:
        is_known = is_neighbour or lookup.can_know(name)
    else:
        is_known = is_neighbour and written.lower() in interpreter.builtin_classes()
    if not is_known or lookup.exists(name):
        return
    others = lookup.namesakes(name)
    is_deliberate = written.startswith("\\") or reference.is_imported
    is_optional = is_deliberate and reference.use in _NEVER_LOADS and lookup.is_of_a_package(name)
    is_certain = lookup.project.has_map and not is_optional
    subject = f"`{name}`" if written.lstrip("\\") == name else f"`{written}` means `{name}` here, and that"
    text = f"{subject} is no class. {_fix(written, others)}"
    yield Finding(RULE, lookup.names.tree.line(reference.node), text, "deny" if is_certain else "warn", trace=written)


def _fix(written: str, others: list[str]) -> str:
    if written == short(written):
        imports = " or ".join(f"`use {other};`" for other in others)
        return f"Add {imports}." if imports else "Correct the name, add its `use` line, or create the class first."
    meant = " or ".join(f"`\\{other}`" for other in others)
    return "Correct the name, or create or install the class first." + (f" Did you mean {meant}?" if meant else "")
