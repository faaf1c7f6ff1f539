"""Real programs that tests depend on."""

import os
import shutil
from pathlib import Path

import pytest

_FOLDERS = [*os.get_exec_path(), "/usr/sbin"]
MARIADB_PLUGINS = Path(__file__).parents[2] / ".tools/mariadb/usr/lib/mysql/plugin"
CRON = Path(__file__).parents[2] / ".tools/cron/usr/sbin/cron"
MYSQLD = Path(__file__).parents[2] / ".tools/mysql/bin/mysqld"


def program(name):
    """Its path. Without it the test is skipped, but never in CI."""
    if not (found := shutil.which(name, path=os.pathsep.join(_FOLDERS))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed; see tests/install-tools")
    return found
