"""This subject's sections of `config.toml`."""

from audit.config.section import Section


class CodeSettings(Section, frozen=True):
    pass


class PhpSettings(Section, frozen=True):
    pass


class PythonPipelineSettings(Section, frozen=True):
    pass


class Checker(Section, frozen=True):
    pass
