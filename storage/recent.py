"""A long text comes before a call, after it, and as a file. What was worked out from it the first time is kept."""

from collections.abc import Callable, Sized
from typing import Generic, TypeVar

Text = TypeVar("Text", bound=Sized)
Result = TypeVar("Result")


class Recent(Generic[Text, Result]):
    """A function with its latest results. It compares texts, which is far quicker than hashing long ones."""

    MAX_LENGTH = 2 << 20

    def __init__(self, function: Callable[[Text], Result], kept: int = 2) -> None:
        self._function, self._kept = function, kept
        self.pairs: list[tuple[Text, Result]] = []

    def __call__(self, text: Text) -> Result:
        for known, result in self.pairs:
            if known == text:
                return result
        result = self._function(text)
        if len(text) <= self.MAX_LENGTH:
            self.pairs = [(text, result), *self.pairs][: self._kept]
        return result
