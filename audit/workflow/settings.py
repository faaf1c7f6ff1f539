"""This subject's sections of `config.toml`."""

from audit.config.section import Section


class Requirement(Section, frozen=True):
    pass


class TaskCompletionSettings(Section, frozen=True):
    pass


class DirectDbSettings(Section, frozen=True):
    pass


class LoopSettings(Section, frozen=True):
    pass


class DeliveryGateSettings(Section, frozen=True):
    pass
