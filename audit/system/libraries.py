"""Loading a library without what it would bring along for nothing."""

import sys

_OPTIONAL = "typing_extensions"


def import_msgspec() -> None:
    """Where it finds typing_extensions, it loads that in place of typing, which takes as long as starting Python."""
    if _OPTIONAL in sys.modules:
        return
    sys.modules[_OPTIONAL] = None  # type: ignore[assignment]
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules[_OPTIONAL]
