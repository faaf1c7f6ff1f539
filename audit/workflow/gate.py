"""`delivery-gate`: what must be in order before the assistant stops."""

import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from audit.config.workflow import DeliveryGateSettings
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.workflow import excuses, libraries
from audit.workflow.groups import DELIVERY_GATE
from storage.reads import edits, verdicts


def check(context: Context) -> Iterator[Verdict]:
    gate = _Gate(context)
    yield from filter(None, (examine() for examine in (gate.disk, gate.excuse, gate.learning)))


def may_block(context: Context) -> bool:
    """Once a hook has made the assistant go on, its next Stop always passes, so that no session is trapped."""
    return not context.call.was_held


def free_gb() -> float:
    disk = os.statvfs(os.path.expanduser("~"))
    return disk.f_bavail * disk.f_frsize / 1e9


class _Gate:
    def __init__(self, context: Context) -> None:
        self._context, self._reader = context, context.reader()
        self._settings: DeliveryGateSettings = context.config.delivery_gate

    def disk(self) -> Verdict | None:
        warn_gb, block_gb = self._settings.disk_warn_gb, self._settings.disk_block_gb
        if not (warn_gb or block_gb) or self._was_said("disk-full"):
            return None
        free = free_gb()
        problem = f"only {free:.1f} GB are free on the disk of {os.path.expanduser('~')}"
        if free < block_gb and self._blocks("disk-full"):
            return _block(
                "disk-full",
                f"{problem}, less than the threshold of {block_gb:.10g} GB. Find out what takes the space, remove the"
                " temporary files that you made yourself, and tell the user about the rest.",
            )
        if free < (threshold := max(warn_gb, block_gb)):
            return self._warning("disk-low", f"{problem}, less than {threshold:.10g} GB; free some space soon")
        return None

    def excuse(self) -> Verdict | None:
        text = self._context.call.closing_message
        if not text or not (quote := excuses.find(text, self._settings.excuses)):
            return None
        return self._warning("excuses", f'the closing message says "{quote}"; check whether the work is really done')

    def learning(self) -> Verdict | None:
        context, settings = self._context, self._settings
        call = context.call
        editing_calls = edits.count(self._reader, call.session)
        if editing_calls < settings.complex_edits or not settings.libraries:
            return None
        work = f"this session made {editing_calls:,} editing calls"
        folder = libraries.memory_folder(
            settings.memory_dir, Path(call.project), context.assistant, context.env, call.transcripts
        )
        if not os.path.isdir(folder):
            remedy = "create it, or set `memory_dir` in [delivery_gate]"
            return self._warning("no-memory", f"{work}, but there is no memory folder {folder} for its notes; {remedy}")
        today = date.fromtimestamp(context.time_us / 1e6)
        if not (stale := libraries.stale(folder, settings.libraries, today)):
            return None
        problem = f"{work}, but these learning libraries in {folder} were not updated today: {', '.join(stale)}"
        if (to_do := self._to_update(stale)) and self._blocks("learning-missing"):
            return _block("learning-missing", f"{problem}. Write what this work taught into {to_do}, then finish.")
        return self._warning("learning-stale", f"{problem}; ask the assistant to update them")

    def _to_update(self, stale: list[str]) -> str:
        """The least that would open the gate."""
        required = [name for name in stale if self._settings.is_required(name)]
        more = len(stale) - len(required) - self._settings.max_stale
        whom = "the others" if required else "them"
        others = [f"at least {more} of {whom}"] if more > 0 else []
        return " and ".join(required + others)

    def _blocks(self, rule: str) -> bool:
        return may_block(self._context) and self._context.policy.is_on(DELIVERY_GATE.name, rule)

    def _warning(self, rule: str, text: str) -> Verdict | None:
        return None if self._was_said(rule) else Verdict("warn", rule, text, DELIVERY_GATE.name, for_user=True)

    def _was_said(self, rule: str) -> bool:
        """What was only observed has reached nobody, and is said again once the rules are enforced."""
        observing = self._context.config.rules.mode == "observe"
        return verdicts.was_said(self._reader, self._context.call.session, rule, observing)


def _block(rule: str, text: str) -> Verdict:
    return Verdict("deny", rule, f"Blocked: {text}", DELIVERY_GATE.name)
