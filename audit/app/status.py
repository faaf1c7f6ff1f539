"""What a status line says: cost, blocks, and whether the assistant is recorded and guarded."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from audit.app.hook_health import hook_findings
from audit.app.opening import configuration
from audit.assistants.registry import DEFAULT
from audit.config.schema import Config
from audit.reports.statistics import usage_in_all
from audit.system.home import Home
from audit.system.times import parse_time
from audit.usage.prices import Prices
from storage.errors import Failure
from storage.filters import Filters
from storage.reader import Reader, Row
from storage.reads.history import History


class Figures(NamedTuple):
    session: Row
    today: Row
    blocked: int


class Status(NamedTuple):
    figures: Figures | None
    warnings: list[str]


def status(home: Home, session: str) -> Status:
    """It takes no lock and mends nothing, since the client may end it at any moment."""
    warnings = list(_recording_faults(home))
    try:
        config = configuration(home)
        warnings += _guard_faults(config)
    except Failure:
        config = Config()
        warnings.append("config.toml has a mistake")
    try:
        return Status(_figures(home, config, session), warnings)
    except Failure:
        return Status(None, warnings or ["RECORDING MAY BE OFF: the journal cannot be read"])


def _figures(home: Home, config: Config, session: str) -> Figures:
    prices, own = Prices(home, config.prices), Filters(session=session)
    with closing(Reader.open(home.journal)) as reader:
        history = History(reader)
        today = usage_in_all(history, Filters(since=parse_time("today")), prices)
        return Figures(usage_in_all(history, own, prices), today, sum(row["blocks"] for row in history.blocks(own)))


def _recording_faults(home: Home) -> Iterator[str]:
    try:
        findings = list(hook_findings(home, DEFAULT))
    except (Failure, OSError):
        yield "RECORDING MAY BE OFF: the settings cannot be read"
        return
    if problem := next((detail for level, detail in findings if level == "problem"), None):
        yield f"RECORDING AND GUARD ARE OFF: {problem.partition(';')[0]}"


def _guard_faults(config: Config) -> Iterator[str]:
    if config.rules.mode == "observe":
        yield "GUARD IS OFF: it only observes"
    elif config.rules.disable:
        from audit.guard.groups import BUILT_IN  # with the rules' tables

        if off := [group.name for group in BUILT_IN if group.on_by_default and group.name in config.rules.disable]:
            yield f"GUARD IS OFF: {', '.join(off)}"
