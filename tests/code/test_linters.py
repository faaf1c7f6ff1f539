"""PHPStan, played by a stand-in, and `[[checker]]`."""

import json
import os
import signal

import pytest

from storage.errors import Failure

REPORT = {"totals": {"errors": 1}, "files": {"a.php": {"messages": [{"message": "No int.", "line": 9}]}}}


def phpstan(shop, script, trusted=None):
    timeout = 2 if script.startswith("sleep") else 60
    shop.write("vendor/bin/phpstan", f'#!/bin/sh\necho "$PWD $*" > {shop.root}/ran\n{script}').chmod(0o755)
    shop.config = f"[php]\nphpstan_paths = ['{trusted or shop.root}']\nphpstan_timeout = {timeout}"
    return shop.after("src/a.php", "<?php", stage="linter")


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("""echo '{"totals": {}, "files": [], "errors": []}'""", []),
        (f"echo Deprecated; echo Note >&2; echo '{json.dumps(REPORT, indent=1)}'; exit 1", ["No int."]),
        ("""echo '{"totals": {}, "files": [], "errors": ["No memory."]}'; exit 1""", ["No memory."]),
        ("echo Bad neon. >&2; exit 1", ["PHPStan exited with 1 and no report:\nBad neon."]),
        ("echo ' [ERROR] No files found to analyse.' >&2; exit 1", []),
        ("sleep 60", ["PHPStan timed out after 2 s. Run it by hand."]),
    ],
)
def test_phpstan(shop, script, found):
    assert phpstan(shop, script) == found
    arguments = f"analyse --error-format=json --no-progress {shop.root}/src/a.php"
    assert (shop.root / "ran").read_text() == f"{shop.root} {arguments}\n"


def test_phpstan_does_not_run_outside_trusted_folders_not_even_through_a_symlink(shop, tmp_path):
    (trusted := tmp_path / "sho").mkdir()
    (trusted / "link").symlink_to(shop.root)
    assert phpstan(shop, "exit 1", trusted) == shop.findings(trusted / "link/src/a.php", "", stage="linter") == []
    assert not (shop.root / "ran").exists()


def checker(shop, *command, timeout=20, name="a b; $(echo c).sh"):
    shop.config = f"[[checker]]\npath = '**/*.sh'\ncommand = {json.dumps(command)}\ntimeout = {timeout}"
    return shop.after(name, "", stage="linter")


def test_a_checker_gets_the_file_as_one_argument_and_the_runs_environment(shop):
    shop.env["MARK"] = "mine"
    [text] = checker(shop, "sh", "-c", 'echo "$0 $MARK $PWD"; printf "\\377" >&2; exit 3', "--in={file}")
    assert text == f"`sh` exited with 3:\n--in={shop.root}/a b; $(echo c).sh mine {shop.root}\n�"
    assert checker(shop, "echo", "fine") == checker(shop, "false", name="a.txt") == []


@pytest.mark.parametrize(
    ("glob", "name", "is_checked"),
    [
        ("**/*.js", "a.js", True),
        ("*.{js,ts}", "lib/a.ts", True),
        ("**/*.js", "chart.js/README.md", False),
        ("shop/**/*.js", "a.js", False),
        ("bin/", "bin/deep/a", True),
        ("bin/**", "bin/deep/a", True),
        ("~/shop/bin/*/", "bin/deep/a", True),
    ],
)
def test_the_files_of_a_checker(shop, monkeypatch, glob, name, is_checked):
    monkeypatch.setenv("HOME", str(shop.root.parent))
    shop.config = f"[[checker]]\npath = '{glob}'\ncommand = ['test', '!', '-d', '~/shop']"
    assert len(shop.after(name, "", stage="linter")) == is_checked


def test_pao_is_told_to_leave_a_tools_output_alone(shop):
    assert checker(shop, "sh", "-c", "echo $PAO_DISABLE; exit 1") == ["`sh` exited with 1:\n1"]


def test_a_checker_that_misbehaves(shop):
    assert "could not be started" in checker(shop, "not-installed")[0]
    assert len(checker(shop, "sh", "-c", "yes | head -c 20000000; exit 1")[0]) < 4000
    assert "timed out" in checker(shop, "yes", timeout=0.2)[0]
    assert "timed out" in checker(shop, "sh", "-c", "exec >&- 2>&-; sleep 60", timeout=0.2)[0]


def test_a_daemon_that_a_checker_starts_is_not_waited_for(shop):
    [text] = checker(shop, "sh", "-c", "sleep 60 & echo $!; exit 1")
    os.kill(int(text.split()[-1]), signal.SIGKILL)
    assert text.startswith("`sh` exited with 1")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[[checker]]\npath = '*'\ncommand = 'lint {file}'", "line 3, `checker.command`: expected a list"),
        ("[[checker]]\npath = '*'\ncommand = ['lint {file}']", "write the program, then each argument"),
        ("[[checker]]\npath = '*'\ncommand = []", "write the program, then each argument"),
        ("[php]\nphpstan_paths = ['shop']", "write its whole path"),
    ],
)
def test_bad_settings_are_explained(shop, config, message):
    shop.config = config
    with pytest.raises(Failure, match=message):
        shop.findings("a.php", "")
