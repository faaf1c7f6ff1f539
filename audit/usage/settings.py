"""This subject's sections of `config.toml`."""

from audit.config.section import Section


class BudgetSettings(Section, frozen=True):
    pass


class Price(Section, frozen=True):
    pass
