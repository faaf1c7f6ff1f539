"""What a page is given, and what it gives back."""

from typing import Any, NamedTuple

from cli.web.parameters import Parameters
from cli.web.sources import Sources
from storage.errors import Failure


class Visit(NamedTuple):
    sources: Sources
    parameters: Parameters


class View(NamedTuple):
    template: str
    values: dict[str, Any]


class NotFound(Failure):
    pass
