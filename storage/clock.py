"""Events carry microseconds since the epoch; derived rows carry UTC text that SQLite and MySQL both compare."""

import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1)
_EPOCH_IN_UTC = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MINUTE_US = 60 * 10**6


def now_us() -> int:
    return time.time_ns() // 1000


def timestamp(time_us: int) -> str:
    minute, rest = divmod(time_us, _MINUTE_US)
    digits = str(rest).zfill(8)
    return f"{_spelt(minute)}:{digits[:2]}.{digits[2:]}"


@lru_cache(maxsize=64)
def _spelt(minute: int) -> str:
    return (_EPOCH + timedelta(minutes=minute)).isoformat(" ", "minutes")


def parse_timestamp(text: str) -> datetime:
    return datetime.fromisoformat(f"{text}Z")


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH_IN_UTC) // _MICROSECOND
