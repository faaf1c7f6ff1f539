"""The whole of `config.toml`. Each subject defines its own sections."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import field

from audit.code.settings import Checker, CodeSettings, PhpSettings, PythonPipelineSettings
from audit.config.section import Section
from audit.files.settings import BackupSettings, PermissionRule
from audit.guard.settings import BackupWindow, HandoverSettings, RuleException, SelfProtectionSettings, UserRule
from audit.redact.settings import RedactSettings
from audit.rules.settings import RuleSettings
from audit.server.settings import ServerSettings
from audit.usage.settings import BudgetSettings, Price
from audit.workflow.settings import (
    DeliveryGateSettings,
    DirectDbSettings,
    LoopSettings,
    Requirement,
    TaskCompletionSettings,
)

if TYPE_CHECKING:
    from audit.redact.redactor import Redactor
    from audit.rules.policy import Policy

WRITTEN = "(written)"


class Config(Section, frozen=True, dict=True):
    redact: RedactSettings = RedactSettings()
    rules: RuleSettings = RuleSettings()
    server: ServerSettings = ServerSettings()
    backup_window: tuple[BackupWindow, ...] = ()
    self_protection: SelfProtectionSettings = SelfProtectionSettings()
    rule: tuple[UserRule, ...] = ()
    exception: tuple[RuleException, ...] = ()
    handover: HandoverSettings = HandoverSettings()
    backup: BackupSettings = BackupSettings()
    permissions: tuple[PermissionRule, ...] = ()
    require: tuple[Requirement, ...] = ()
    task_completion: TaskCompletionSettings = TaskCompletionSettings()
    direct_db: DirectDbSettings = DirectDbSettings()
    loops: LoopSettings = LoopSettings()
    delivery_gate: DeliveryGateSettings = DeliveryGateSettings()
    code: CodeSettings = CodeSettings()
    php: PhpSettings = PhpSettings()
    python_pipeline: PythonPipelineSettings = PythonPipelineSettings()
    checker: tuple[Checker, ...] = ()
    budget: BudgetSettings = BudgetSettings()
    prices: dict[str, Price] = field(default_factory=dict)

    written: frozenset[str] = field(default=frozenset(), name=WRITTEN)  # the sections that the file has

    @cached_property
    def redactor(self) -> "Redactor":
        from audit.redact.redactor import Redactor

        return Redactor(self.redact.keys, self.redact.patterns)

    @cached_property
    def policy(self) -> "Policy":
        from audit.rules.policy import Policy

        return Policy(self)
