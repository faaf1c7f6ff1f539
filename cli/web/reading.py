"""What every page reads from, and how it tells the time."""

from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import msgspec

from audit.assistants.registry import ASSISTANTS
from audit.redact.redactor import Redactor
from audit.redact.stored import without_known
from audit.reports import sessions, timeline
from audit.reports.changes import Changes
from audit.usage.prices import Prices
from cli.calls import parsed
from storage.clock import parse_timestamp
from storage.reader import Row
from storage.reads.history import History


class Clock(NamedTuple):
    zone: tzinfo | None

    def time(self, timestamp: str, form: str = "%Y-%m-%d %H:%M:%S") -> str:
        return parse_timestamp(timestamp).astimezone(self.zone).strftime(form)

    def day(self, timestamp: str) -> str:
        day = parse_timestamp(timestamp).astimezone(self.zone).date()
        today = datetime.now(self.zone).date()
        name = {today: "Today", today - timedelta(1): "Yesterday"}.get(day, f"{day:%A}")
        return f"{name}, {day.isoformat()}"


class Reading(NamedTuple):
    history: History
    redactor: Redactor
    prices: Prices
    zone: tzinfo | None

    @property
    def changes(self) -> Changes:
        return Changes(self.history, self.redactor, ASSISTANTS)

    def common_values(self) -> dict[str, Any]:
        titles = {name: assistant.title for name, assistant in ASSISTANTS.items()}
        return {"clock": Clock(self.zone), "assistants": titles, "is_fleet": not self.history.journal}

    def shown(self, rows: list[Row]) -> list[Row]:
        """With their verdicts, and redacted."""
        judged = self.history.with_verdicts(rows)
        return [self.redacted(row) | {"verdicts": self.redacted_verdicts(row["verdicts"])} for row in judged]

    def steps(self, rows: list[Row]) -> list[timeline.Step]:
        return timeline.steps(self.shown(rows), self.changes)

    def sessions(self, found: list[Row]) -> list[sessions.Session]:
        described = sessions.described(self.history, found, self.prices)
        return [each._replace(titled=self.redacted(each.titled)) for each in described]

    def redacted(self, row: Row) -> Row:
        """Our rows lack only what was learnt since they were stored; an old script's were never redacted."""
        again = self._without_known if row["source"] in ("hook", "import") else self._without_any
        return row | {name: again(row[name]) for name in ("request", "response") if row[name]}

    def redacted_verdicts(self, verdicts: list[Row]) -> list[Row]:
        texts = ("reason", "rewritten_input")
        return [each | {name: parsed(self._without_known(_json(each[name]))) for name in texts} for each in verdicts]

    def _without_known(self, stored: str) -> str:
        masked = without_known(stored.encode(), self.redactor.known)
        return masked.decode() if masked else stored

    def _without_any(self, stored: str) -> str:
        return _json(self.redactor.value(parsed(stored)))


def _json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
