"""`php-syntax` and `php-class` on Debian's PHP libraries: false alarms, and missing `use` lines caught. Needs apt."""

import json
import random
import re
import subprocess
from collections import Counter

from audit.app.rulebook import RULEBOOK
from audit.code.lint import covered_files, lint
from audit.code.model import CheckRun, Source
from audit.code.suite import checks_for, examine
from audit.config.loading import load
from audit.rules.policy import Policy
from audit.system.text_files import read_text
from benchmarks.timing import show

PACKAGES = ["php-symfony", "php-twig", "php-monolog", "composer"]
LIBRARIES = "usr/share/php"
REMOVALS, SEED = 500, 1

# PHP's own tokenizer says which imports the code needs, so that the check does not set its own test.
NEEDED_IMPORTS = r"""
foreach (file('php://stdin', FILE_IGNORE_NEW_LINES) as $path) {
    $text = file_get_contents($path);
    $tokens = array_values(array_filter(PhpToken::tokenize($text), fn ($token) => !$token->isIgnorable()));
    $names = [];
    foreach ($tokens as $at => $token) {
        $is_member = $at && $tokens[$at - 1]->is([T_OBJECT_OPERATOR, T_DOUBLE_COLON, T_FUNCTION, T_CONST]);
        if ($token->is([T_STRING, T_NAME_QUALIFIED]) && !$is_member) {
            $names[strtok($token->text, '\\')][] = $token->line;
        }
    }
    foreach (explode("\n", $text) as $at => $line) {
        if (preg_match('/^use ([\w\\\\]+?\\\\)?(\w+)(?: as (\w+))?;$/', $line, $found)) {
            $lines = $names[$found[3] ?? $found[2]] ?? [0];
            if (max($lines) > $at + 1) echo json_encode([$path, $line, $found[3] ?? $found[2]]), "\n";
        }
    }
}
"""


def unpack(folder, packages):
    """Nothing is installed, and none of the libraries' code runs."""
    simulate = ["apt-get", "-s", "-o", "Dir::State::status=/dev/null", "--no-install-recommends", "install", *packages]
    plan = subprocess.run(simulate, capture_output=True, text=True, check=True).stdout
    wanted = re.findall(r"^Inst (php-\S+|composer|jsonlint|phpunit\S*) ", plan, re.MULTILINE)
    subprocess.run(["apt-get", "download", *wanted], cwd=folder, capture_output=True, check=True)
    for archive in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
        archive.unlink()


def needed_imports(files):
    done = subprocess.run(["php", "-r", NEEDED_IMPORTS], input="\n".join(files), capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def new_run(machine, rules):
    machine.configure(f"[rules]\nenable = {rules}\n[code]\nskip = []\n")
    config = load(machine.home.config_file)
    return CheckRun(config, Policy(config, RULEBOOK.groups), machine.env, str(machine.project))


def false_alarms(machine):
    run = new_run(machine, ["php-syntax", "php-class"])
    files = covered_files(run, [str(machine.project / LIBRARIES)])
    tally = Counter()
    for path, checks in files.items():
        for finding in lint(run, path, checks):
            tally[finding.decision] += 1
            if finding.decision == "deny":
                print(f"     {path.partition(LIBRARIES)[2][1:]}:{finding.line}: {finding.text}")
    show("files checked", len(files), "", at_least=2000)
    show("denials", tally["deny"], "")
    show("warnings", tally["warn"], "")
    return list(files)


def removed_imports(machine, files):
    run, dice = new_run(machine, ["php-class"]), random.Random(SEED)
    imports = needed_imports(files)
    dice.shuffle(imports)
    one_for_each_file = {path: (line, alias) for path, line, alias in imports}
    caught = suggested = 0
    for path in dice.sample(sorted(one_for_each_file), REMOVALS):
        line, alias = one_for_each_file[path]
        before = read_text(path)
        edited = Source(run, path, before.replace(f"{line}\n", "", 1))
        found = [finding for _, finding in examine(checks_for(run, path, "before"), edited, before)]
        denials = [finding.text for finding in found if finding.decision == "deny" and alias in finding.text]
        caught += bool(denials)
        suggested += any(line in text for text in denials)
        if not denials:
            print(f"     missed in {path.partition(LIBRARIES)[2][1:]}: {line}")
    show(f"removed `use` lines that are denied, of {REMOVALS}", 100 * caught / REMOVALS, "%", at_least=95)
    show("… with that very line among the suggestions", 100 * suggested / REMOVALS, "%")


def run(machine, packages=PACKAGES):
    unpack(machine.project, packages)
    autoload = {"psr-4": {"": LIBRARIES}, "classmap": [LIBRARIES]}
    machine.write("composer.json", json.dumps({"autoload": autoload}))
    removed_imports(machine, false_alarms(machine))
