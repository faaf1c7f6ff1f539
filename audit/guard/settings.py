"""This subject's sections of `config.toml`."""

from audit.config.section import Section


class BackupWindow(Section, frozen=True):
    pass


class SelfProtectionSettings(Section, frozen=True):
    pass


class UserRule(Section, frozen=True):
    pass


class RuleException(Section, frozen=True):
    pass


class HandoverSettings(Section, frozen=True):
    pass
