"""What tells a report's rows apart where their key alone does not."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo

from audit.app.masking import Masking
from audit.reports import billing
from audit.reports.statistics import NO_WINDOW, Report
from cli.calls import summary
from cli.text import local_time
from storage.batches import batched
from storage.reader import Row
from storage.reads.history import History

DESCRIPTIONS = {"session": ("date", "project", "title"), "block": ("until", "state")}

_SESSIONS_AT_ONCE = 200


def described(report: Report, history: History, by: str, zone: tzinfo | None, masking: Masking) -> Report:
    keys = [row["key"] for row in report.rows]
    if by == "session":
        known = dict(_sessions(history, keys, zone, masking))
    elif by == "block":
        known = {key: _window(key, zone) for key in keys if key != NO_WINDOW}
    else:
        return report
    return report._replace(rows=[row | known.get(row["key"], dict.fromkeys(DESCRIPTIONS[by])) for row in report.rows])


def _sessions(history: History, ids: list[str], zone: tzinfo | None, masking: Masking) -> Iterator[tuple[str, Row]]:
    for some in batched(ids, _SESSIONS_AT_ONCE):
        for id, (first, titled) in history.beginnings(some).items():
            date = local_time(first["timestamp"], zone)[:10]
            yield id, {"date": date, "project": first["project"], "title": summary(masking.row(titled))}


def _window(start: str, zone: tzinfo | None) -> Row:
    end = datetime.fromisoformat(start).replace(tzinfo=zone).astimezone(UTC) + billing.LENGTH
    return {"until": f"{end.astimezone(zone):%H:%M}", "state": "open" if end > datetime.now(UTC) else None}
