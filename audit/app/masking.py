"""Redacting again what is shown to a person."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from audit.app.opening import configuration
from audit.system.home import Home
from storage.call_facts import parsed
from storage.reader import Row

if TYPE_CHECKING:
    from audit.redact.known import KnownValues
    from audit.redact.redactor import Redactor


class Masking:
    """Our rows lack only what was learnt since they were stored; an old script's were never redacted."""

    def __init__(self, home: Home, redactor: "Redactor | None" = None) -> None:
        """Without a redactor, as little of one is loaded as the rows need."""
        self._home, self._given = home, redactor

    def row(self, row: Row) -> Row:
        """With its verdicts, if it has them."""
        again = self._without_known if row["source"] in ("hook", "import") else self._without_any
        texts = {name: again(row[name]) for name in ("request", "response") if row[name]}
        return row | texts | ({"verdicts": self.verdicts(row["verdicts"])} if "verdicts" in row else {})

    def rows(self, rows: list[Row]) -> list[Row]:
        return list(map(self.row, rows))

    def verdicts(self, verdicts: list[Row]) -> list[Row]:
        texts = ("reason", "rewritten_input")
        return [each | {name: parsed(self._without_known(_json(each[name]))) for name in texts} for each in verdicts]

    @cached_property
    def _known(self) -> "KnownValues | None":
        if self._given:
            return self._given.known
        if not self._home.known_values.exists():
            return None
        from audit.redact.known import KnownValues

        known = KnownValues(self._home.known_values)
        known.refresh()
        return known

    @cached_property
    def _redactor(self) -> "Redactor":
        from audit.recording.redactors import redactor_for

        return self._given or redactor_for(self._home, configuration(self._home))

    def _without_known(self, stored: str) -> str:
        if not self._known:
            return stored
        from audit.redact.stored import without_known

        masked = without_known(stored.encode(), self._known)
        return masked.decode() if masked else stored

    def _without_any(self, stored: str) -> str:
        return _json(self._redactor.value(parsed(stored)))


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
