"""Judging a call as a hook would, with nothing run and nothing recorded."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from audit.claude.message import read_message
from audit.config.schema import Config
from audit.home import Home
from audit.hook.context import Hook
from audit.rules import catalog
from audit.rules.judge import judge
from audit.rules.model import Check, Verdict
from storage.event import NewEvent
from storage.journal import Journal

_OF_CALLS = tuple(check for check in catalog.CHECKS if not check.is_about_the_session)


class Outcome(Struct):
    hook: Hook
    verdicts: list[Verdict]  # strictest first

    @property
    def decision(self) -> str:
        return decision_of([verdict.decision for verdict in self.verdicts if not verdict.observed])

    def row(self) -> dict[str, Any]:
        first = self.verdicts[0] if self.verdicts else None
        reason = first and first.reason.encode(errors="replace").decode()  # JSON has no half of an emoji
        return {"decision": self.decision, "rule": first and first.rule, "reason": reason}


class Trial(Struct):
    config: Config
    home: Home
    journal: Journal  # it need not exist: a rule that reads it is then skipped, with a notice
    env: Mapping[str, str]
    kind: type[Hook] = Hook
    notices: dict[str, None] = {}  # of all calls so far, each once

    def of_payload(self, payload: dict[str, Any], time_us: int, checks: Sequence[Check] = catalog.CHECKS) -> Outcome:
        message = read_message(payload, "PreToolUse", self.env)
        event = NewEvent(message.event, {}, event_id="trial", time_us=time_us)
        hook = self.kind(
            message=message, env=self.env, home=self.home, config=self.config, journal=self.journal, event=event
        )
        verdicts = judge(hook, checks)
        self.notices |= dict.fromkeys(hook.notices)
        return Outcome(hook, verdicts)

    def of_command(self, command: str, cwd: str, time_us: int, tool: str = "Bash") -> Outcome:
        """A command by itself belongs to no session."""
        return self.of_payload({"tool_name": tool, "tool_input": {"command": command}, "cwd": cwd}, time_us, _OF_CALLS)


def decision_of(strictest_first: Sequence[str]) -> str:
    return strictest_first[0] if strictest_first else "pass"
