"""The entry point: it finds the command, and turns whatever goes wrong into one sentence."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from audit.system.home import Home
from cli.text import printable
from storage.errors import Failure

_MODULES = {path.stem.rstrip("_"): path.stem for path in Path(__file__).with_name("commands").glob("[!_]*.py")}
_POINTERS = {"redo": "to redo, take the undo back: `audit undo --call undo-…`, with the id that it printed"}
_PANELS = ("Set up", "Look", "Guard", "Undo", "Server", "Maintain")


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        """The help shows its panels in the order in which they first occur."""
        return sorted(_MODULES, key=lambda name: (_PANELS.index(self.get_command(ctx, name).rich_help_panel), name))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _POINTERS:
            raise Failure(_POINTERS[cmd_name])
        if cmd_name not in _MODULES:
            self.commands = dict.fromkeys(_MODULES)  # type: ignore[assignment]  # the names for "Did you mean"
            return None
        command = typer.main.get_command(import_module(f"cli.commands.{_MODULES[cmd_name]}").app)
        command.name = cmd_name
        gc.freeze()  # what is loaded stays, so no collection needs to visit it
        return command

    def invoke(self, ctx: Any) -> Any:
        """Whoever closes the pipe has read enough. Typer would exit with 1."""
        with suppress(BrokenPipeError):
            return super().invoke(ctx)
        return None


app = typer.Typer(cls=LazyCommands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="markdown")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hook-audit {version('hook-audit')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"]})
def audit(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The flight recorder, guard rail and undo button for coding assistants. Start with `audit install`."""


def main() -> None:
    if os.name == "nt":
        sys.exit("audit: native Windows is not supported; install hook-audit and your assistant inside WSL")
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="audit")
        finally:
            gc.freeze()  # collecting every module at exit would be an eighth of a short command's time
            _hand_back()
            _flush()
    except Exception as error:
        sys.exit(f"audit: {printable(_explain(error))}")


def _hand_back() -> None:
    with suppress(Failure):
        Home.locate().hand_back()


def _flush() -> None:
    try:
        sys.stdout.flush()
    except BrokenPipeError:  # or Python would complain when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'a file'}: {error.strerror}; check the path, its permissions and the free space"
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object[:200]!a} is not UTF-8; write it as UTF-8"
    from audit.recording.error_log import log_error  # with the redactor

    home = Home.locate()
    log_error(home, error)
    return f"this is a bug ({type(error).__name__}); please report it with the end of {home.error_log}"
