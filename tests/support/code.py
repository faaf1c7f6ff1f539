"""A small PHP application, and the code checks on it without a hook."""

import json
from pathlib import Path

from audit.app.rulebook import RULEBOOK
from audit.code.model import CheckRun, Source
from audit.code.suite import checks_for, examine
from audit.config.loading import parse
from audit.rules.policy import Policy

HEAD = "<?php\n\ndeclare(strict_types=1);\n\n"
MAILER, REPOSITORY = "App\\Infrastructure\\Mailer", "App\\Infrastructure\\OrderRepository"


def php_class(path, body="", uses=(), members="", heritage=""):
    """`body` is the text of the method `run`."""
    *folders, name = path.removesuffix(".php").split("/")
    namespace, imports = "\\".join(["App", *folders[1:]]), " ".join(f"use {used};" for used in uses)
    run = f"    public function run(): void\n    {{\n        {body}\n    }}"
    return f"{HEAD}namespace {namespace};\n{imports}\nclass {name} {heritage}\n{{\n{run}\n{members}}}\n"


def furnish(write):
    write("composer.json", json.dumps({"autoload": {"psr-4": {"App\\": "src/"}}}))
    for name in ("Infrastructure/Mailer", "Infrastructure/OrderRepository", "Domain/Order", "Controller/Orders"):
        write(f"src/{name}.php", php_class(f"src/{name}.php"))


class Shop:
    def __init__(self, root):
        self.root, self.config, self.env = root, "[php]", {"PATH": "/usr/bin:/bin"}
        self.fault = None
        furnish(self.write)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(text) if isinstance(text, dict) else text)
        return path

    def findings(self, name, text, before=None, stage="before"):
        config, path = parse(self.config.encode(), Path("config.toml")), self.root / name
        run = CheckRun(config, Policy(config, RULEBOOK.groups), self.env, str(self.root), fault=self.fault)
        found = examine(checks_for(run, str(path), stage), Source(run, str(path), text), before)
        return sorted((finding for _, finding in found), key=lambda finding: (finding.line or 0, finding.rule))

    def rules(self, name, text, before=None, stage="before"):
        """Each finding's rule, with a question mark if it only warns."""
        return [each.rule + "?" * (each.decision == "warn") for each in self.findings(name, text, before, stage)]

    def after(self, name, text, before=None, stage="after"):
        self.write(name, text)
        return [finding.text for finding in self.findings(name, text, before, stage)]
