"""What the checks before an edit add to `php -l`, for a file of 500 lines in small and large projects."""

import json
import subprocess
from itertools import count

from benchmarks.timing import command, medians, seconds, show

ROUNDS, LINES, CLASSES_PER_FOLDER = 40, 500, 20
HEAD = "<?php\n\ndeclare(strict_types=1);\n\n"
METHOD = """
    public function step{n}(Item{a} $item, ?int $limit = null): array
    {{
        $lines = array_filter($item->lines(), fn ($line) => $line instanceof Item{b} && $line->total() > {n});
        if (count($lines) > ($limit ?? Item{a}::LIMIT)) {{
            throw new \\OverflowException(sprintf('%d lines are too many', count($lines)));
        }}
        return ['item' => new Item{b}($item->id()), 'lines' => $lines, 'at' => Item{a}::now()];
    }}
"""


def build(machine, name, classes, autoload):
    machine.write(f"{name}/composer.json", json.dumps({"autoload": autoload}))
    for n in range(classes):
        module = f"Module{n // CLASSES_PER_FOLDER}"
        machine.write(f"{name}/src/{module}/Item{n}.php", f"{HEAD}namespace App\\{module};\n\nclass Item{n} {{}}\n")


def service(classes, round):
    """No two calls have a similar text, so no earlier tree helps."""
    used = [(round + n * classes // 20) % classes for n in range(20)]
    imports = "".join(f"use App\\Module{n // CLASSES_PER_FOLDER}\\Item{n};\n" for n in used)
    methods = "".join(METHOD.format(n=n, a=used[n % 20], b=used[n * 7 % 20]) for n in range(LINES // 9 - 2))
    return f"{HEAD}namespace App\\Service;\n\n{imports}\nfinal class Orders\n{{{methods}}}\n"


def measure(machine, name, classes):
    texts = (service(classes, number) for number in count())

    def edit(file, old, new, decision="pass", spoil=lambda text: text):
        def timer(round):
            path = machine.write(f"{name}/src/Service/{file}", spoil(next(texts)))
            given = {"file_path": str(path), "old_string": old, "new_string": f"{new} // {round}\n"}
            reply = machine.before("Edit", given)
            assert reply.decision == decision, reply
            return reply.seconds

        return timer

    def php_alone(_):
        text = next(texts).encode()
        return seconds(subprocess.run, ["php", "-l"], input=text, capture_output=True, env=machine.env, check=True)

    anchor, needed = "final class Orders", "use App\\Base;"
    child = f"{needed}\n{anchor} extends Base"
    machine.write(f"{name}/src/Base.php", f"{HEAD}namespace App;\n\nclass Base {{}}\n")
    cases = {
        "clean": edit("Orders.php", anchor, anchor),
        "old findings": edit("Orders.php", anchor, anchor, spoil=lambda text: text.replace("strict_types", "ticks")),
        "no use line": edit("Orders.php", anchor, f"{anchor} extends Base", "deny"),
        "use removed": edit("Orders.php", needed, "", "deny", lambda text: text.replace(anchor, child)),
    }
    unchecked, php, *checked = medians(ROUNDS, edit("Orders.txt", anchor, anchor), php_alone, *cases.values())
    for what, took in zip(cases, checked, strict=True):
        note = f"hook {took * 1e3:.1f} ms, unchecked {unchecked * 1e3:.1f} ms, php -l {php * 1e3:.1f} ms"
        added = (took - unchecked - php) * 1e3
        show(f"{name}, {classes:,} classes, {what}: added to php -l", added, "ms", at_most=10, note=note)


def run(machine):
    machine.configure("[php]\n")
    machine.worker()
    psr4, classmap = {"psr-4": {"App\\": "src/"}}, {"classmap": ["src/"]}
    for name, classes, autoload in (("small", 40, psr4), ("large", 10_000, psr4), ("classmap", 10_000, classmap)):
        build(machine, name, classes, autoload)
        measure(machine, name, classes)
    took, _ = command(machine, "lint", *(f"large/src/Module{n}" for n in range(10)))
    show("audit lint, for each of 200 small files", took * 1e3 / 200, "ms")
