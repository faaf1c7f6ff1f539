"""What every page reads from, and how it tells the time."""

from datetime import datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from audit.app.masking import Masking
from audit.assistants.registry import ASSISTANTS
from audit.redact.redactor import Redactor
from audit.reports import sessions, timeline
from audit.reports.changes import Changes
from audit.system.home import Home
from audit.usage.prices import Prices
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


class Sources(NamedTuple):
    home: Home
    history: History
    redactor: Redactor
    prices: Prices
    zone: tzinfo | None

    @property
    def masking(self) -> Masking:
        return Masking(self.home, self.redactor)

    @property
    def changes(self) -> Changes:
        return Changes(self.history, self.redactor, ASSISTANTS)

    def common_values(self) -> dict[str, Any]:
        titles = {name: assistant.title for name, assistant in ASSISTANTS.items()}
        return {"clock": Clock(self.zone), "assistants": titles, "is_fleet": not self.history.journal}

    def shown(self, rows: list[Row]) -> list[Row]:
        """With their verdicts, and redacted."""
        return self.masking.rows(self.history.with_verdicts(rows))

    def steps(self, rows: list[Row]) -> list[timeline.Step]:
        return timeline.steps(self.shown(rows), self.changes)

    def sessions(self, found: list[Row]) -> list[sessions.Session]:
        described = sessions.described(self.history, found, self.prices)
        return [each._replace(titled=self.masking.row(each.titled)) for each in described]
