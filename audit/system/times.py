"""Times as users type them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAYS_AGO = {"today": 0, "yesterday": 1}


def parse_span(text: str) -> timedelta | None:
    """`1M` is none, since it might be a month."""
    match = re.fullmatch(r"(\d{1,5}) ?([smhdwSHDW])", text.strip())
    return timedelta(**{_UNITS[match[2].lower()]: int(match[1])}) if match else None


def parse_time(text: str, zone: tzinfo | None = None, *, end_of_day: bool = False) -> datetime:
    """Raises `ValueError`. No zone is the local one. A whole day means its start, or with `end_of_day` its end."""
    text, now = text.strip(), datetime.now(UTC).astimezone(zone)
    if (span := parse_span(text)) is not None:
        return now - span
    if text.lower() == "now":
        return now
    if text.lower() in _DAYS_AGO or re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
        ago = _DAYS_AGO.get(text.lower())
        day = date.fromisoformat(text) if ago is None else now.date() - timedelta(ago)
        moment = datetime.combine(day + timedelta(days=1) if end_of_day else day, time())
    elif clock := re.fullmatch(r"(\d\d?):(\d\d)(?::(\d\d))?", text):
        moment = datetime.combine(now.date(), time(int(clock[1]), int(clock[2]), int(clock[3] or 0)))
    else:
        moment = datetime.fromisoformat(re.sub(r" (?=\d:)", " 0", text))
    if moment.tzinfo:
        return moment
    return moment.replace(tzinfo=zone) if zone else moment.astimezone()


def zone_named(name: str) -> tzinfo | None:
    """None if there is no such zone."""
    if name == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None
