"""Judging a call as a hook would, with nothing run and nothing recorded."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from audit.app.catalogue import CATALOGUE
from audit.app.checks import CHECKS, GUARD_CHECKS
from audit.assistants.registry import ASSISTANTS, DEFAULT
from audit.config.schema import Config
from audit.hook.judge import findings, judge
from audit.model.call import Call
from audit.model.paths import lies_below
from audit.model.record import Payload
from audit.model.verdict import Verdict
from audit.rules.checks import Check
from audit.rules.context import Context, Outbox
from audit.rules.policy import Policy
from audit.shell.reader import read
from audit.system.home import Home
from storage.event import NewEvent
from storage.journal import Journal

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor

_OF_CALLS = tuple(check for check in CHECKS if not check.is_about_the_session)


class Tried(NamedTuple):
    verdicts: list[Verdict]  # strictest first
    context: Context

    @property
    def decision(self) -> str:
        return decision_of([verdict.decision for verdict in self.verdicts if not verdict.observed])

    def row(self) -> dict[str, Any]:
        first = self.verdicts[0] if self.verdicts else None
        reason = first and first.reason.encode(errors="replace").decode()  # JSON has no half of an emoji
        return {"decision": self.decision, "rule": first and first.rule, "reason": reason}

    def all_findings(self) -> Iterator[Verdict]:
        """The guard's, on every command."""
        return findings(GUARD_CHECKS, self.context)


class Trial:
    def __init__(self, config: Config, home: Home, journal: Journal, env: Mapping[str, str]) -> None:
        """The journal need not exist: a rule that reads it is then skipped, with a notice."""
        self.config, self._home, self._journal, self.env = config, home, journal, env
        self._policy = Policy(config, CATALOGUE.groups)
        self._of_calls = [check for check in _OF_CALLS if check.is_in_use(self._policy)]
        in_use = (check for check in CHECKS if check.is_in_use(self._policy))
        self._before_calls = [check for check in in_use if "before" in check.moments]
        self._read = lru_cache(maxsize=128)(partial(read, env=env))  # assistants repeat their commands
        self.notices: dict[str, None] = {}  # of all calls so far, each once

    @cached_property
    def _redactor(self) -> "Redactor":
        """What it learns stays off the disk."""
        from audit.redact.redactor import Redactor

        return Redactor(self.config.redact.keys, self.config.redact.patterns)

    def of_call(self, call: Call, time_us: int, checks: Sequence[Check] = CHECKS, *, is_replay: bool = False) -> Tried:
        context = Context(
            call=call,
            env=self.env,
            home=self._home,
            config=self.config,
            policy=self._policy,
            get_redactor=lambda: self._redactor,
            assistants=ASSISTANTS,
            journal=self._journal,
            outbox=Outbox(NewEvent(call.event, {}, event_id="trial", time_us=time_us)),
            is_replay=is_replay,
            cached_read=self._read if is_replay else None,
        )
        outcome = Tried(*judge(context, checks))
        self.notices |= dict.fromkeys(context.outbox.notices)
        return outcome

    def of_past_call(self, call: Call, time_us: int) -> Tried:
        return self.of_call(call, time_us, self._before_calls, is_replay=True)

    def of_payload(self, payload: Payload, time_us: int) -> Tried:
        return self.of_call(DEFAULT.wire.read(payload, None, self.env), time_us)

    def of_command(self, command: str, cwd: str, time_us: int, tool: str | None = None) -> Tried:
        """A command by itself belongs to no session, and to the environment's project only if it runs there."""
        call = DEFAULT.shell_call(command, cwd, self.env, tool)
        if not lies_below(cwd, call.project):
            call = replace(call, project=cwd)
        return self.of_call(call, time_us, self._of_calls)


def decision_of(strictest_first: Sequence[str]) -> str:
    return strictest_first[0] if strictest_first else "pass"
