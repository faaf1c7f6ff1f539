"""The groups of the code checks."""

from audit.rules.groups import Group

PHP_RULES = {
    "php-syntax": "PHP that `php -l` rejects",
    "php-class": "A class name that names no class, as when its `use` line is missing",
    "H1": "A file without `declare(strict_types=1)`",
    "H2": "The Domain layer refers to Infrastructure",
    "H3": "A database connection outside a factory",
    "H4": "A controller builds a repository",
    "H5": "A controller builds an Infrastructure class",
    "php-route": "A link without a route, or a route without its controller",
    "php-services": "A class that the container lacks, or a service without its class",
    "phpstan": "What the project's PHPStan finds",
}
PIPELINE_RULES = {"PP1.1": "A hard-coded model name", "PP1.2": "A hard-coded pipeline id"}

PHP = Group("php", "Checks on PHP files", lambda _: PHP_RULES, sections=("php",))
PYTHON_PIPELINE = Group(
    "python-pipeline",
    "Hard-coded values in Python pipelines",
    lambda config: {
        rule: what if config.python_pipeline.paths else f"{what}, once [python_pipeline] has `paths`"
        for rule, what in PIPELINE_RULES.items()
    },
    sections=("python_pipeline",),
)
CHECKER = Group(
    "checker",
    "Your own linters, after an edit",
    lambda config: {checker.id: f"What `{checker.command[0]}` finds" for checker in config.checker},
    sections=("checker",),
)
GROUPS = (PHP, PYTHON_PIPELINE, CHECKER)
