"""Events carry microseconds since the epoch; derived rows carry UTC text that SQLite and MySQL both compare."""

import time
from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1)
_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now_us() -> int:
    return time.time_ns() // 1000


def timestamp(time_us: int) -> str:
    return (_EPOCH + time_us * _MICROSECOND).isoformat(" ", "microseconds")


def parse_timestamp(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH_IN_UTC) // _MICROSECOND
