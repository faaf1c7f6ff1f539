"""`errors.log`: the tracebacks that neither the terminal nor the journal can take."""

from contextlib import suppress

from audit.config.loading import load_anyhow
from audit.recording.redactors import redactor_for
from audit.system.home import Home
from storage.clock import now_us, timestamp
from storage.disk import open_private

_MAX_BYTES = 1 << 20


def describe(error: BaseException) -> str:
    import traceback  # with the tokenizer

    return "".join(traceback.format_exception(error))


def log_error(home: Home, error: BaseException) -> None:
    with suppress(OSError):
        text = redactor_for(home, load_anyhow(home)).text(describe(error))
        if home.error_log.exists() and home.error_log.stat().st_size > _MAX_BYTES:
            home.error_log.replace(home.older_error_log)
        with open(home.error_log, "a", encoding="utf-8", opener=open_private) as log:
            log.write(f"{timestamp(now_us())} UTC\n{text}\n")
