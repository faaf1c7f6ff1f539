"""The whole of `config.toml`."""

from typing import NamedTuple

from msgspec import field

from audit.config.code import Checker, CodeSettings, PhpSettings, PythonPipelineSettings
from audit.config.files import BackupSettings, PermissionRule
from audit.config.guard import (
    BackupWindow,
    DeclaredTool,
    HandoverSettings,
    RuleException,
    SelfProtectionSettings,
    UserRule,
)
from audit.config.notify import Receiver, RetentionSettings
from audit.config.redact import RedactSettings
from audit.config.remote import RemoteSettings
from audit.config.rules import RuleSettings
from audit.config.section import Section
from audit.config.server import ServerSettings
from audit.config.usage import BudgetSettings, Price
from audit.config.workflow import (
    DeliveryGateSettings,
    DirectDbSettings,
    LoopSettings,
    Requirement,
    TaskCompletionSettings,
)

WRITTEN = "(written)"


class Config(Section, frozen=True):
    redact: RedactSettings = RedactSettings()
    rules: RuleSettings = RuleSettings()
    server: ServerSettings = ServerSettings()
    notify: tuple[Receiver, ...] = ()
    retention: RetentionSettings = RetentionSettings()
    backup_window: tuple[BackupWindow, ...] = ()
    self_protection: SelfProtectionSettings = SelfProtectionSettings()
    rule: tuple[UserRule, ...] = ()
    exception: tuple[RuleException, ...] = ()
    tool: tuple[DeclaredTool, ...] = ()
    handover: HandoverSettings = HandoverSettings()
    backup: BackupSettings = BackupSettings()
    remote: RemoteSettings = RemoteSettings()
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

    written: frozenset[str] = field(default=frozenset(), name=WRITTEN)  # the file's sections, and `rules.KEY`

    @property
    def sections(self) -> list[str]:
        """Those that are written."""
        return sorted(name for name in self.written if "." not in name)


class InForce(NamedTuple):
    """A user's configuration under the machine's policy."""

    config: Config
    ignored: tuple[str, ...] = ()  # the user's keys
