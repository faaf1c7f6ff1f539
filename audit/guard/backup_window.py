"""The group `backup-window`: what would cut a running backup short."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from audit.config.guard import DAYS, BackupWindow, as_tuple
from audit.guard.rule import Rule, call

_POWER = "reboot|poweroff|halt|kexec|soft-reboot"
_GUEST_ACTIONS = "reboot|shutdown|stop|reset|suspend|migrate|remote-migrate"
_SIMULATING = (
    "-s|--simulate|--just-print|--recon|--no-act|-d|--download-only|--print-uris|--assume-no|-h|*::Simulate=[t1y]*"
)

RULES = (
    Rule(
        "reboot",
        "restarts or stops a machine",
        [
            call("reboot|poweroff|halt", unless="-w|--wtmp-only"),
            call("shutdown", unless="-c|-k|--show|[/-]a|/l"),
            call("shutdown", "", "-r|-s", "-t"),  # on Windows, -c brings a comment
            call("systemctl", _POWER, unless="-h|--when=cancel|--when=show"),
            call("systemctl", "start|isolate reboot.target|poweroff.target|halt.target"),
            call("init|telinit", "0|6"),
            call("restart-computer|stop-computer"),
            call("pvesh", "create */status", "reboot|shutdown|--command=*"),
        ],
    ),
    Rule(
        "guest-stop",
        "stops, restarts or moves a guest",
        [
            call("qm|pct", f"{_GUEST_ACTIONS}|reb*|shu*|sus*|mig*"),  # they may be abbreviated
            call("ha-manager", "migrate|relocate"),
            call("pvesh", "create " + "|".join(f"*/{action}" for action in _GUEST_ACTIONS.split("|"))),
            call("qm", "guest cmd * shutdown|suspend-*"),
            call("pvenode", "stopall|migrateall"),
        ],
    ),
    Rule(
        "upgrade",
        "upgrades the system, which restarts services",
        [
            call("apt|apt-get|aptitude", "upgrade|dist-upgrade|full-upgrade|safe-upgrade", unless=_SIMULATING),
            call("pveupgrade|do-release-upgrade|unattended-upgrade*", unless="-c|--check-dist-upgrade-only"),
        ],
    ),
)


def end_of_window(windows: Iterable[BackupWindow], timestamp: float) -> str | None:
    """When the window that is open at this time closes, in its zone. The clock on the wall decides."""
    from zoneinfo import ZoneInfo

    ends = []
    for window in windows:
        now = datetime.fromtimestamp(timestamp, ZoneInfo(window.timezone))
        clock, start, end = f"{now:%H:%M}", window.start, window.end
        first_day = now - timedelta(days=1) if clock < start else now
        if _is_between(clock, start, end) and any(
            DAYS[first_day.weekday()].startswith(day.lower()) for day in as_tuple(window.days)
        ):
            minutes_left = (int(end[:2]) * 60 + int(end[3:]) - now.hour * 60 - now.minute - 1) % (24 * 60)
            ends.append((minutes_left, f"{end} {window.timezone}"))
    return max(ends)[1] if ends else None


def _is_between(clock: str, start: str, end: str) -> bool:
    if start < end:
        return start <= clock < end
    return clock >= start or clock < end  # over midnight
