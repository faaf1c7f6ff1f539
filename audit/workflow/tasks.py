"""`task-completion`: a task is completed only once it has a result."""

from collections.abc import Iterator, Mapping

from audit.config.schema import Config
from audit.home import Home
from audit.hook.context import Hook
from audit.rules.model import Verdict
from audit.workflow.catalog import TASK_COMPLETION
from audit.workflow.evidence import as_recorded, comparable
from audit.workflow.requirements import is_unmet, objection
from audit.workflow.result_first import RESULT_FIRST
from storage.errors import Failure
from storage.reader import Row
from storage.server.errors import NoSuchTable

_RESULTS = "SELECT task_id FROM task_results WHERE task_id = :id LIMIT 20"
_SERVER_SECONDS = 1.5
_ADVICE = "If none was saved yet, call tasks_result now."


def check(hook: Hook) -> Iterator[Verdict]:
    if not is_unmet(hook, RESULT_FIRST):
        return
    try:
        if not _is_on_server(hook, comparable(hook.shared(as_recorded)["id"])):
            yield objection(hook, RESULT_FIRST, TASK_COMPLETION, "completing a task")
    except Failure as problem:
        hook.tell(f"{TASK_COMPLETION} let a task be completed without a known result, because {problem}")
        reason = f"The journal has no result for this task, and the server could not be asked. {_ADVICE}"
        yield Verdict("warn", TASK_COMPLETION, reason, TASK_COMPLETION)


def ask_server(home: Home, config: Config, env: Mapping[str, str], id: str) -> list[Row] | None:
    """The server's results for a task; None without a server. Raises `NoSuchTable`, or another `Failure`."""
    if not config.task_completion.check_server:
        return None
    from audit.server.access import quick_rows

    return quick_rows(home, config.server, env, _RESULTS, {"id": id}, _SERVER_SECONDS)


def _is_on_server(hook: Hook, id: str) -> bool:
    hook.allow_seconds(_SERVER_SECONDS + 2)
    try:
        rows = ask_server(hook.home, hook.config, hook.env, id)
    except NoSuchTable:
        return False
    return any(comparable(row["task_id"]) == id for row in rows or ())  # to MySQL, "7 dwarfs" equals 7
