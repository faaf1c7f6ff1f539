"""This subject's sections of `config.toml`."""

from audit.config.section import Section


class BackupSettings(Section, frozen=True):
    pass


class PermissionRule(Section, frozen=True):
    pass
