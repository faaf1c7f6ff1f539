import json
import subprocess
import sys

import pytest

from tests.support.code import HEAD, furnish, php_class

CART = "src/Domain/Cart.php"
FAILING_CHECKER = "[[checker]]\npath = '*.sh'\ncommand = ['sh', '-c', '%s; exit 1']\n"


@pytest.fixture
def site(machine):
    machine.configure("[php]\n")
    furnish(machine.write)
    return machine


def test_edits_of_a_file_as_windows_saved_it(site):
    text = php_class(CART, "$total = 1; // Grüße").replace("declare(strict_types=1);", "")
    file = str(site.write(CART, text.replace("\n", "\r\n").encode("latin-1")))

    def edit(old, new):
        return site.before("MultiEdit", {"file_path": file, "edits": [{"old_string": old, "new_string": new}]})

    assert edit("{\n        $total = 1;", "{ $total = 2;").body == {}
    assert edit("absent", "(").body == edit("}", "(").body == {}
    denied = edit("$total = 1;", "new Mailer();\nnew Mailer();")
    assert denied.decision == "deny"
    assert denied.to_assistant.splitlines() == [
        f"{file} was not changed (php-class):",
        "- line 11: `Mailer` means `App\\Domain\\Mailer` here, and that is no class. "
        "Add `use App\\Infrastructure\\Mailer;`. Also in line 12.",
    ]
    assert site.rows()[-1]["rule"] == "php-class"


def test_findings_after_an_edit_block_nothing_and_leave_out_old_ones(site):
    site.write("routes/web.php", HEAD + "$router->get('/', $handler);")
    old = "<a href='/old'>"
    reply = site.write_by_tool("a.php", f"{old}<a href='/new'>", response={"originalFile": old})
    assert (reply.decision, "/new" in reply.to_assistant, "/old" in reply.to_assistant) == ("pass", True, False)


def test_a_huge_file_passes_unchecked_and_the_user_is_told(site):
    reply = site.before("Write", {"file_path": str(site.project / "a.php"), "content": "<?php (" + " " * (1 << 20)})
    assert (reply.decision, "not checked" in reply.to_user) == ("pass", True)


def test_a_slow_checker_runs_once_with_the_hooks_environment(site):
    site.configure(FAILING_CHECKER % "echo $MARK >> runs; sleep 3.2; cat runs")
    site.worker()
    site.env["MARK"] = "mine"
    assert site.write_by_tool("a.sh", "").to_assistant.endswith("exited with 1:\nmine")


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("audit.app.without_worker", "tree_sitter audit.code.ph sqlalchemy re2"),
        ("cli.commands.log", "audit.guard audit.workflow audit.rules sqlalchemy"),
        ("cli.commands.check", "audit.files audit.recording.redactors"),
        ("cli.commands.install", "audit.rules.context audit.shell"),
        ("cli.commands.report", "audit.guard audit.workflow audit.rules sqlalchemy"),
    ],
)
def test_a_fast_path_imports_no_library_or_check_that_it_does_not_need(site, module, unwanted):
    script = (
        f"import sys, {module}; print([name for name in sys.modules if name.startswith({tuple(unwanted.split())})])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=site.env, text=True) == "[]\n"


def test_lint(site):
    assert site.audit("lint", ".").stderr == "0 findings in 4 files checked.\n"
    site.write(CART, php_class(CART, "new \\PDO('');"))
    site.write("vendor/a.php", "<?php (")
    assert site.audit("lint", ".", "src", code=1).stdout.startswith(f"{CART}:11: H3 `PDO` connects")
    [row] = site.json("lint", CART, code=1)
    assert (row["path"], row["line"], row["rule"]) == (CART, 11, "H3")
    site.audit("lint", "gone", code=2)


def test_lint_with_a_configuration_of_its_own_prints_no_escapes(new_machine):
    machine = new_machine()
    assert "switches no code check on" in machine.failure("lint", ".")
    machine.write("ci.toml", FAILING_CHECKER % "cat a.sh")
    machine.write("a.sh", "\x1b[2J")
    assert "\\x1b[2J" in machine.failure("lint", "--config", "ci.toml", ".")
    assert json.loads(machine.audit("lint", "--config", "ci.toml", "ci.toml", "--format", "json").stdout) == []
