"""The entry point: it finds the command, and turns whatever goes wrong into one sentence."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from audit.system.home import Home
from audit.system.libraries import import_msgspec
from cli.commands import OVERVIEW
from cli.text import printable
from storage.errors import Failure

_COMMANDS = [name for commands in OVERVIEW.values() for name in commands]
_POINTERS = {"redo": "to redo, take the undo back: `audit undo --call undo-…`, with the id that it printed"}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name in _POINTERS:
            raise Failure(_POINTERS[cmd_name])
        if cmd_name not in _COMMANDS:
            self.commands = dict.fromkeys(_COMMANDS)  # type: ignore[assignment]  # the names for "Did you mean"
            return None
        import_msgspec()
        module = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
        command = typer.main.get_command(import_module(f"cli.commands.{module}").app)
        command.name = cmd_name
        gc.freeze()  # what is loaded stays, so no collection needs to visit it
        return command

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """From the overview, so that no command is loaded."""
        listed = [
            TyperCommand(name, help=line, rich_help_panel=heading)
            for heading, commands in OVERVIEW.items()
            for name, line in commands.items()
        ]
        group = TyperGroup(commands=listed, params=self.params, help=self.help, rich_markup_mode=self.rich_markup_mode)
        group.format_help(ctx, formatter)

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
