"""`audit diff`."""

import sys
from typing import Annotated

import typer

from audit.files.diffs import hunks, is_binary
from audit.files.versions import FileVersions
from cli import opening, options
from cli.files import diff_line, size
from cli.output import say
from cli.patch import print_patch
from cli.table import styled
from cli.text import printable

app = options.new_app()


@app.command()
def diff(
    path: Annotated[str | None, typer.Argument(metavar="[PATH]", help="The file; it need not exist any more.")] = None,
    old: Annotated[
        int | None, typer.Option("--from", metavar="N", min=0, help="By default the one before --to; 0 is no file.")
    ] = None,
    new: Annotated[int | None, typer.Option("--to", metavar="N", min=0, help="By default the latest version.")] = None,
    call: Annotated[str | None, typer.Option(metavar="ID", help="All that this call, prompt or undo changed.")] = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="All that this session changed.")] = None,
    server: options.ServerFlag = False,
) -> None:
    """Show the difference between two versions of a file; by default its last change. Or all that calls changed.

    Example: `audit diff src/Controller.php --from 1`
    """
    if call is not None or session is not None:
        names_both, names_versions = None not in (call, session), (old, new) != (None, None)
        if names_both or names_versions or server:
            raise typer.BadParameter("--call and --session go with a PATH, but with no other option")
        print_patch(call, session, path)
    elif path is not None:
        _print_versions(path, old, new, server)
    else:
        raise typer.BadParameter("give a PATH, --call or --session")


def _print_versions(path: str, old: int | None, new: int | None, server: bool) -> None:
    with opening.history(server) as past:
        file = FileVersions(past, path)
        old, new = file.pair(old, new)
        before, after = (file.content(number) if number else b"" for number in (old, new))
    if before == after:
        say(f"Versions {old} and {new} hold the same bytes.")
    elif is_binary(before) or is_binary(after):
        print(f"Binary versions {old} ({size(len(before))}) and {new} ({size(len(after))}) differ")
    else:
        for mark, number in (("---", old), ("+++", new)):
            print(styled(f"{mark} {printable(file.path)}\tversion {number}" if number else f"{mark} /dev/null", "bold"))
        texts = (data.decode(errors="backslashreplace") for data in (before, after))
        sys.stdout.writelines(f"{diff_line(line)}\n" for line in hunks(*texts))
