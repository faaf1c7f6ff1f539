"""What a page is given, and what it gives back."""

from typing import Any, NamedTuple

from cli.web.parameters import Parameters
from cli.web.reading import Reading
from storage.errors import Failure


class Visit(NamedTuple):
    reading: Reading
    parameters: Parameters


class View(NamedTuple):
    template: str
    values: dict[str, Any]


class NotFound(Failure):
    pass
