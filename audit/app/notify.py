"""Sending alerts: each receiver has a cursor into the journal, which moves only once a message has gone out."""

import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from audit.app.alerts import Alert, alerts_of
from audit.config.loading import FORMER_POLICY, layers, load, load_anyhow, load_policy
from audit.config.notify import Receiver
from audit.config.server_address import env_file
from audit.system import machine
from audit.system.home import Home
from storage.clock import now_us
from storage.digest import sha256_of
from storage.disk import file_lock, write_atomically
from storage.errors import Failure
from storage.reader import Reader
from storage.reads import oversight

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

_QUIET_US, _LONGEST_HOLD_US = 2_000_000, 15_000_000  # a burst is over once nothing has come for so long
_MOST_LINES, _MOST_CHARS = 20, 300
_LOCK_PATIENCE = 30
_ENDINGS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Channel(NamedTuple):
    receiver: Receiver
    url: str | None  # None: its variable is not set
    written_in: Path

    @property
    def env_file(self) -> str:
        if self.written_in == machine.POLICY and not machine.is_installed():
            return f"your own .env, since only a system install reads {machine.ENV_FILE}"
        return f".env, beside {self.written_in}"

    def __str__(self) -> str:
        """The rest of a URL is its password."""
        return self.receiver.url if self.receiver.variable else f"{self.receiver.url.partition('://')[0]}://…"


def users_channels(home: Home) -> list[Channel]:
    """Under a system install, the policy's are left to root's job."""
    own = _channels(layers(home).own.notify, home.config_file, env_file(home.env_file))
    return own if machine.is_installed() else [*policys_channels(env_file(home.env_file)), *own]


def policys_channels(variables: Mapping[str, str | None]) -> list[Channel]:
    return _channels(load_policy().notify, machine.POLICY, variables)


def former_channels(variables: Mapping[str, str | None]) -> list[Channel]:
    """Those that the policy's latest change has taken out or altered."""
    remaining = load_policy().notify
    return _channels([each for each in load(FORMER_POLICY).notify if each not in remaining], machine.POLICY, variables)


def deliver(home: Home, channels: Sequence[Channel], *, at_once: bool = False, for_machine: bool = True) -> bool:
    """False while a burst is still going on. A receiver that is down holds up no other, and raises `Failure`."""
    if not channels:
        return True
    from audit.recording.redactors import redactor_for

    redactor, is_done, failures = redactor_for(home, load_anyhow(home)), True, []
    with file_lock(home.lock("notify"), _LOCK_PATIENCE), closing(Reader.open(home.journal)) as reader:
        cursors, (head, _) = _Cursors(home, reader), reader.head()
        for channel in channels:
            events = oversight.remarkable(reader, cursors.of(channel), head)
            wanted = {"deny", *channel.receiver.on}
            alerts = [alert for event in events for alert in alerts_of(reader, event) if alert.topics & wanted]
            alerts = [alert for alert in alerts if for_machine or not alert.is_machine_wide]
            if alerts and not at_once and _is_going_on(alerts):
                is_done = False
                continue
            try:
                if alerts:
                    with cursors.sending(channel, head) as may_repeat:
                        send(channel, *_message(alerts, redactor, may_repeat))
                cursors.move(channel, head, durable=False)
            except Failure as failure:
                failures.append(failure)
    if failures:
        raise Failure(f"{failures[0]}; the alerts wait in the journal")
    return is_done


def set_cursors(home: Home) -> None:
    """Before the configuration is rewritten, since its time tells a new receiver where to begin."""
    if channels := users_channels(home):
        with file_lock(home.lock("notify"), _LOCK_PATIENCE), closing(Reader.open(home.journal)) as reader:
            cursors = _Cursors(home, reader)
            for channel in channels:
                cursors.of(channel)


def send(channel: Channel, title: str, body: str) -> None:
    if not sender_for(channel).notify(body, title, notify_type="warning", body_format="text"):
        raise Failure(f"{channel} of [[notify]] did not take the message; check the URL, and that its service is up")


def sender_for(channel: Channel) -> Any:
    from apprise import Apprise

    sender = Apprise()
    if not channel.url:
        raise Failure(f"{channel} of [[notify]] is not set; write it into {channel.env_file}")
    if not sender.add(channel.url):
        raise Failure(f"{channel} of [[notify]] is no URL that Apprise knows; correct it in {channel.written_in}")
    return sender


class _Cursors:
    """A new receiver hears of what has happened since it was written into the configuration."""

    def __init__(self, home: Home, reader: Reader) -> None:
        self._path, self._reader = home.data / "notified.json", reader
        self._seqs: dict[str, int] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self._seqs = msgspec.json.decode(self._path.read_bytes(), type=dict[str, int])

    def of(self, channel: Channel) -> int:
        if self._key(channel) not in self._seqs:
            written_us = channel.written_in.stat().st_mtime_ns // 1000 if channel.written_in.exists() else 0
            self.move(channel, oversight.last_before(self._reader, written_us), durable=True)
        return self._seqs[self._key(channel)]

    def move(self, channel: Channel, seq: int, *, durable: bool) -> None:
        if self._seqs.get(self._key(channel)) != seq:
            self._seqs[self._key(channel)] = seq
            self._save(durable=durable)

    @contextmanager
    def sending(self, channel: Channel, seq: int) -> Iterator[bool]:
        """Moves on afterwards, even if told to end. Yields whether a process was killed outright at this point."""
        mark = f"{self._key(channel)} sending"
        was_killed, self._seqs[mark] = mark in self._seqs, seq
        allowed = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDINGS)
        try:
            self._save(durable=True)
            try:
                yield was_killed
                self._seqs[self._key(channel)], was_killed = seq, False
            finally:
                if not was_killed:
                    del self._seqs[mark]
                self._save(durable=True)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, allowed)

    def _save(self, *, durable: bool) -> None:
        write_atomically(self._path, msgspec.json.encode(self._seqs), durable=durable)

    def _key(self, channel: Channel) -> str:
        return sha256_of(f"{self._reader.journal_id()} {channel.written_in} {channel.receiver.url}".encode())


def _channels(receivers: Sequence[Receiver], path: Path, variables: Mapping[str, str | None]) -> list[Channel]:
    return [Channel(each, variables.get(each.variable) if each.variable else each.url, path) for each in receivers]


def _is_going_on(alerts: list[Alert]) -> bool:
    now = now_us()
    return 0 <= now - alerts[-1].time_us < _QUIET_US and now - alerts[0].time_us < _LONGEST_HOLD_US


def _message(alerts: list[Alert], redactor: "Redactor", may_repeat: bool) -> tuple[str, str]:
    def line(alert: Alert) -> str:
        detail = redactor.text(alert.detail)
        text = f"{alert.headline} {detail[:_MOST_CHARS]}{'…' if len(detail) > _MOST_CHARS else ''}"
        return "".join(char if char.isprintable() else " " for char in text).rstrip()

    lines = list(map(line, alerts[:_MOST_LINES]))
    if rest := len(alerts) - len(lines):
        lines.append(f"and {rest:,} more; `audit log` there shows them")
    if may_repeat:
        lines.append("The last attempt to send was killed, so this may repeat a message.")
    title = "hook-audit: 1 alert" if len(alerts) == 1 else f"hook-audit: {len(alerts):,} alerts"
    return title, "\n".join(lines)
