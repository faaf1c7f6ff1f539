"""Hand-over scripts: what the assistant may not do, written down for the user to do."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from audit.app.handover_request import Request
from audit.config.guard import HandoverSettings
from audit.guard.handover_script import BY_AUDIT, script_text, without_plumbing
from audit.model.paths import expand
from audit.shell.written_files import is_for_a_shell
from audit.system.home import Home
from storage.digest import sha256_of
from storage.disk import write_atomically
from storage.errors import Failure, FoldError, JournalError
from storage.event import NewEvent, login
from storage.journal import Journal
from storage.projections.handovers import HandoverFact
from storage.reader import Reader, Row
from storage.reads.verdicts import handovers

_NEVER_RUN = dict.fromkeys(("created", "ran", "ran_by", "exit_code", "ran_sha256"))


def create(settings: HandoverSettings, home: Home, request: Request) -> Path:
    """It raises `OSError` only once all else is in order."""
    name, commands = request.name.removesuffix(".sh"), request.commands.decode(errors="surrogateescape")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Failure(f"{name!r} cannot name a script; use letters, digits and hyphens, such as `swap-disk`")
    path = Path(expand(settings.dir), f"{name}.sh")
    if os.path.lexists(path):
        raise Failure(f"{path} exists already; choose another name")
    text = script_text(
        commands,
        partial(_report, home, path),
        settings.template,
        name=name,
        why=request.why,
        rollback=request.rollback,
    )
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_atomically(path, text.encode(errors="surrogateescape"), 0o700)
    return path


def _report(home: Home, path: Path, moment: str) -> list[str]:
    audit = [sys.executable, "-I", "-c", "from cli.main import main; main()"]
    return [*audit, "handover", moment, str(home.journal), str(path)]


def for_checking(script: bytes, path: Path, home: Home) -> str:
    """What a person has to read of it."""
    return without_plumbing(script.decode(errors="backslashreplace"), partial(_report, home, path))


def last_run(reader: Reader, path: Path) -> Row | None:
    row = handovers(reader).get(str(path))
    return row if row and row["ran"] else None


def find(settings: HandoverSettings, name: str) -> Path:
    scripts = _scripts(settings)
    for path in sorted(scripts, key=lambda path: path.name != name):
        if name in (path.name, path.name.removesuffix(".sh"), str(path)):
            return path
    raise Failure(f"there is no script {name!r} in {expand(settings.dir)}; `audit handover list` has the names")


def listing(settings: HandoverSettings, reader: Reader) -> list[Row]:
    known = handovers(reader)
    rows = [(path, known.get(str(path), _NEVER_RUN)) for path in _scripts(settings)]
    return [
        {"name": path.name.removesuffix(".sh"), "state": _state(path, row), **row, "path": str(path)}
        for path, row in rows
    ]


def run(script: bytes, path: Path, home: Home) -> int:
    """Run these very bytes, whatever the file holds by now. A shell script still sees its own path as `$0`."""
    first_line = script.partition(b"\n")[0].decode(errors="replace")
    interpreter = first_line[2:].split() if first_line.startswith("#!") else ["bash"]
    with NamedTemporaryFile(dir=home.data, prefix="handover-") as copy:
        copy.write(script)
        copy.flush()
        arguments = ["-c", f'. "${BY_AUDIT}"', str(path)] if is_for_a_shell(first_line) else [copy.name]
        try:
            code = subprocess.run([*interpreter, *arguments], env=os.environ | {BY_AUDIT: copy.name}).returncode
        except KeyboardInterrupt:
            return 130
    return code if code >= 0 else 128 - code


def record_creation(journal: Journal, path: Path) -> None:
    _record(journal, "HandoverCreated", HandoverFact(path=str(path), sha256=sha256_of(path.read_bytes())))


def record_run(journal: Journal, path: Path, script: bytes, exit_code: int) -> None:
    person = os.environ.get("SUDO_USER") or login()
    fact = HandoverFact(path=str(path), sha256=sha256_of(script), exit_code=exit_code, by=person)
    fact["targets"] = _targets(script.decode(errors="replace"))
    _record(journal, "HandoverRan", fact)


def _targets(text: str) -> list[str]:
    """Without the user's settings for redaction, since a script may run under sudo."""
    if not is_for_a_shell(text):
        return []
    from audit.recording.targets import recordable_targets
    from audit.redact.redactor import Redactor
    from audit.shell.reader import read

    return recordable_targets(read(text, os.environ.get("PWD", "/"), os.environ, infers=True), Redactor())


def _record(journal: Journal, type: str, fact: HandoverFact) -> None:
    event = NewEvent(type)
    event.facts["handover"] = fact
    try:
        journal.append(event)
    except FoldError:
        raise
    except JournalError:
        journal.spool.put(event)


def _scripts(settings: HandoverSettings) -> list[Path]:
    files = sorted(path for path in Path(expand(settings.dir)).glob("[!.]*") if path.is_file())
    return [path for path in files if path.suffix in (".sh", ".ps1", ".py") or os.access(path, os.X_OK)]


def _state(path: Path, row: Row) -> str:
    """A run says nothing about a script that has been edited since."""
    if row["exit_code"] is None or not os.access(path, os.R_OK) or row["ran_sha256"] != sha256_of(path.read_bytes()):
        return "open" if row["created"] else "untracked"
    return "failed" if row["exit_code"] else "done"
