"""`audit worker`."""

from audit.hook import control
from audit.system.background import worker_pid
from audit.system.home import Home
from cli import options
from cli.output import emit, emit_json, say

app = options.new_app(help="See or stop the resident process that answers the hooks.")


@app.callback()
def worker() -> None:
    pass


@app.command()
def status(format: options.FormatOption = "table") -> None:
    """Say whether a worker runs. The next hook call starts one; it leaves after half an hour without any."""
    pid = worker_pid(Home.locate())
    state = {"running": pid is not None, "pid": pid}
    if format == "table":
        print(f"The worker runs as process {pid}." if pid else _without_worker())
    elif format == "json":
        emit_json(state)
    else:
        emit([state], format)


def _without_worker() -> str:
    from audit.app.install import has_hooks  # with the assistants' settings

    if has_hooks():
        return "No worker runs; the next hook call starts one."
    return "No worker runs, and no hook is registered here that would start one."


@app.command()
def stop() -> None:
    """Stop the worker, and wait until all its processes are gone."""
    say("The worker has stopped." if control.stop(Home.locate()) else "No worker runs.")
