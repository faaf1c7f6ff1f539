"""The sections of the code checks."""

import os
from typing import Annotated

from msgspec import Meta

from audit.config.section import BadValue, Section
from audit.model.paths import expand

Seconds = Annotated[float, Meta(gt=0, le=300)]  # Claude Code ends a hook after ten minutes
Text = Annotated[str, Meta(min_length=1)]

MODEL_FAMILIES = (
    "mistral mixtral ministral codestral devstral gemma codegemma gemini llama codellama tinyllama llava qwen qwq phi "
    "deepseek gpt claude grok falcon granite starcoder command-r nomic-embed mxbai-embed text-embedding"
)


class CodeSettings(Section, frozen=True):
    skip: tuple[Text, ...] = ("vendor/", "venv/", ".venv/", "node_modules/", "__pycache__/", "tests/")


class PhpSettings(Section, frozen=True):
    binary: Text = "php"
    known_classes: tuple[Text, ...] = ()
    domain: tuple[Text, ...] = ("Domain",)
    infrastructure: tuple[Text, ...] = ("Infrastructure",)
    controller: tuple[Text, ...] = ("Controller", "Controllers")
    routes: tuple[Text, ...] = ("routes/*.php",)
    public: Text = "public"
    services: Text = "services.php"
    phpstan_paths: tuple[Text, ...] = ()
    phpstan_timeout: Seconds = 60

    def __post_init__(self) -> None:
        for path in self.phpstan_paths:
            if not os.path.isabs(expand(path)):
                raise BadValue("phpstan_paths", f"{path!r} would trust any folder of that name; write its whole path")


class PythonPipelineSettings(Section, frozen=True):
    paths: tuple[Text, ...] = ()
    models: tuple[Text, ...] = tuple(MODEL_FAMILIES.split())


class Checker(Section, frozen=True):
    path: Text
    command: tuple[str, ...]
    timeout: Seconds = 30
    id: Text = "checker"

    def __post_init__(self) -> None:
        if not self.command or "{file}" in self.command[0]:
            raise BadValue("command", 'write the program, then each argument, as in ["shellcheck", "{file}"]')
