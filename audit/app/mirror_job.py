"""The process that builds a mirror. Calls wait for it, so it does not import all that the other jobs need."""

import sys
from pathlib import Path

from audit.config.loading import load_anyhow
from audit.files.mirror import watcher
from audit.files.mirror.mirror import Mirror
from audit.recording.error_log import log_error
from audit.redact.redactor import Redactor
from audit.system.home import Home


def main(_: str, data_folder: str, config_folder: str, root: str, descriptor: str = "", watch_file: str = "") -> None:
    home = Home(Path(data_folder), Path(config_folder))
    try:
        if descriptor:
            watcher.join(int(descriptor), watch_file)
        Mirror(root, home, load_anyhow(home).backup, Redactor()).run_job()
    except Exception as error:
        log_error(home, error)


if __name__ == "__main__":
    main(*sys.argv[1:])
