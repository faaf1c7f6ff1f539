import subprocess

import pytest

from audit.shell.reader import read
from audit.shell.statuses import vouched_for

LINES = """
check
cd . && check && echo ok
cd . || exit 1; A=1; check > /dev/null 2>&1
echo a | check
check || exit 1
check || { echo failed; exit 1; }
(cd .; check)
{ echo a; check; } > /dev/null
true || echo a && check
set -e; check; echo done
set -euo pipefail; check | tail
set -o pipefail && check | tail
set -e; for a in 1 2; do check; done; echo done
bash -c 'echo a; check'
check | tail
check || true
check || exit 0
check; echo done
check && echo ok || echo failed
true || check
if check; then echo ok; fi
set -e; check && echo ok; echo done
set -e; set +e; check; echo done
set -e; check | tail
(check; true)
bash -c 'check | tail'
""".strip().splitlines()


@pytest.mark.parametrize("line", LINES)
def test_a_command_is_vouched_for_where_its_failure_fails_bash(line, tmp_path):
    (tmp_path / "check").symlink_to("/bin/false")
    done = subprocess.run(["bash", "-c", line], cwd=tmp_path, env={"PATH": f"{tmp_path}:/usr/bin:/bin"})
    programs = [command.program for command in read(line, "/", {}, narrow=vouched_for).commands]
    assert ("check" in programs) == bool(done.returncode)
