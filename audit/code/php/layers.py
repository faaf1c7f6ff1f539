"""H2 to H5: the borders between the layers."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from audit.code.model import UNPARSED, Finding, Source
from audit.code.php.names import Reference, is_in_layer, names_in, namespace_of, short
from audit.code.php.tree import field, text_of
from audit.config.code import PhpSettings

_CONNECTIONS = ("pdo", "mysqli")


def _leaves_domain(reference: Reference, php: PhpSettings) -> bool:
    is_domain = is_in_layer(reference.namespace, php.domain) and not is_in_layer(
        reference.namespace, php.infrastructure
    )
    return is_domain and is_in_layer(
        reference.name if reference.use == "import" else namespace_of(reference.name), php.infrastructure
    )


def _connects_outside_factory(reference: Reference, _: PhpSettings) -> bool:
    if reference.use == "call":
        is_pdo = reference.name.lower() == "pdo" and field(reference.holder, "name").lower() == "connect"
        connects = is_pdo or short(reference.name).lower() == "databasefactory"
    elif connects := reference.use == "new":
        meant = reference.name if reference.is_imported else text_of(reference.node).lstrip("\\")
        connects = meant.lower() in _CONNECTIONS
    return connects and not reference.in_class.endswith("Factory")


def _is_built_by_controller(reference: Reference, php: PhpSettings) -> bool:
    return reference.use == "new" and is_in_layer(reference.namespace, php.controller)


def _builds_repository(reference: Reference, php: PhpSettings) -> bool:
    return _is_built_by_controller(reference, php) and reference.name.lower().endswith("repository")


def _builds_infrastructure(reference: Reference, php: PhpSettings) -> bool:
    return _is_built_by_controller(reference, php) and is_in_layer(namespace_of(reference.name), php.infrastructure)


class Border(NamedTuple):
    rule: str
    is_crossed: Callable[[Reference, PhpSettings], bool]
    message: str
    yields_to: str = ""  # a rule that says the same more exactly


_INJECT = "Take it as a constructor parameter."
_BORDERS = (
    Border("H2", _leaves_domain, "The Domain layer refers to `{}`. Depend on an interface in the Domain instead."),
    Border("H3", _connects_outside_factory, f"`{{}}` connects to a database outside a `*Factory` class. {_INJECT}"),
    Border("H4", _builds_repository, f"A controller builds the repository `{{}}`. {_INJECT}"),
    Border("H5", _builds_infrastructure, f"A controller builds the Infrastructure class `{{}}`. {_INJECT}", "H4"),
)


def check(source: Source) -> Iterator[Finding]:
    names, config = names_in(source.text), source.run.config
    if names.tree.root.has_error:
        yield UNPARSED
    borders = [border for border in _BORDERS if source.run.policy.is_on("php", border.rule)]
    for reference in names.references:
        crossed = {border.rule: border for border in borders if border.is_crossed(reference, config.php)}
        for border in crossed.values():
            if border.yields_to not in crossed:
                yield Finding(border.rule, names.tree.line(reference.node), border.message.format(reference.name))
