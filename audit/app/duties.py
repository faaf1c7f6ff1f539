"""The duties of a round: one that fails holds up no other."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from storage.errors import Failure


@contextmanager
def independent() -> Iterator[Callable[[], AbstractContextManager[None]]]:
    """Yields what goes around each duty. Their failures are raised together at the end."""
    errors: list[Exception] = []

    @contextmanager
    def duty() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            errors.append(error)

    yield duty
    if unforeseen := [error for error in errors if not isinstance(error, Failure | OSError)]:
        raise unforeseen[0]
    if len(errors) > 1:
        raise Failure("; also, ".join(dict.fromkeys(map(str, errors))))
    if errors:
        raise errors[0]
