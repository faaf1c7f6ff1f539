"""`task-completion`: a task is completed only once it has a result."""

from collections.abc import Iterator, Mapping

from audit.config.schema import Config
from audit.config.server_address import server_address
from audit.model.verdict import Verdict
from audit.rules.context import Context
from audit.system.home import Home
from audit.workflow.evidence import as_recorded, comparable
from audit.workflow.groups import TASK_COMPLETION
from audit.workflow.requirements import is_unmet, objection
from audit.workflow.result_first import result_first
from storage.errors import Failure
from storage.server.errors import NoSuchTable

_SERVER_SECONDS = 1.5
_ADVICE = "If none was saved yet, call tasks_result now."


def check(context: Context) -> Iterator[Verdict]:
    if not is_unmet(context, result_first()):
        return
    try:
        if not _is_on_server(context, comparable(context.shared(as_recorded)["id"])):
            yield objection(context, result_first(), TASK_COMPLETION.name, "completing a task")
    except Failure as problem:
        context.tell(f"{TASK_COMPLETION.name} let a task be completed without a known result, because {problem}")
        reason = f"The journal has no result for this task, and the server could not be asked. {_ADVICE}"
        yield Verdict("warn", TASK_COMPLETION.name, reason, TASK_COMPLETION.name)


def ask_server(home: Home, config: Config, env: Mapping[str, str], id: str) -> list[object] | None:
    """The ids of the server's results for a task; None without a server. Raises `NoSuchTable`, or another `Failure`."""
    if not config.task_completion.check_server or not (address := server_address(home, config.server, env)):
        return None
    from storage.server.tasks import ids_with_results  # with SQLAlchemy

    return ids_with_results(address, id, _SERVER_SECONDS)


def _is_on_server(context: Context, id: str) -> bool:
    context.allow_seconds(_SERVER_SECONDS + 2)
    try:
        found = ask_server(context.home, context.config, context.env, id)
    except NoSuchTable:
        return False
    return any(comparable(each) == id for each in found or ())  # to MySQL, "7 dwarfs" equals 7
