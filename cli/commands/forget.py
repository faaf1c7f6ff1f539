"""`audit forget`."""

import json
from typing import Annotated

import typer

from cli import opening, options
from cli.asking import confirm
from cli.calls import call_columns
from cli.output import emit
from cli.text import count, printable
from storage import erasure, listing
from storage.erasure_facts import Erasure
from storage.errors import Failure
from storage.event import origin
from storage.reader import Reader, Row

app = options.new_app()

_AMONG = "IN (SELECT value FROM json_each(:digests))"
_VERSIONS = f"SELECT file_path, version FROM file_versions WHERE content_hash {_AMONG} ORDER BY 1, 2"
_SAME_ANSWER = f"""SELECT id FROM calls WHERE session_id IS :session AND id != :id AND response_digest {_AMONG}"""


@app.command(rich_help_panel="Maintain")
def forget(
    id: Annotated[int, typer.Argument(min=0, max=2**62, help="The id that `audit log` shows, without --server.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Erase the text of one prompt or call and its file versions, here and, with the next sync, on the server.

    Example: `audit forget 42`
    """
    with opening.writing() as journal:
        reader = journal.reader()
        row, digests = listing.required_row(reader, id), erasure.digests_of_row(reader, id)
        _show_plan(reader, row, digests)
        if not yes and not confirm("Erase this for good?"):
            raise Failure("nothing was erased; answer y, or run this with --yes")
        place = reader.first("SELECT origin_seq, origin_item FROM calls WHERE id = ?", (id,))
        erasure.forget(journal, Erasure("forget", digests, row=id, origin=place, **origin()))
    print(f"Erased {count(len(digests), 'content')}. A server follows with the next `audit sync`.")
    print("Claude Code's own transcript still has the text; change a secret that has leaked.")


def _show_plan(reader: Reader, row: Row, digests: list[str]) -> None:
    emit([row], "table", call_columns(None))
    print("\nIts request, response and verdicts will go; its time, tool, status and figures stay.")
    values = {"digests": json.dumps(digests), "id": row["id"], "session": row["session_id"]}
    for (other,) in reader.tuples(_SAME_ANSWER, values):
        print(f"  also the response of row {other}, which is the same answer")
    for path, version in reader.tuples(_VERSIONS, values):
        print(f"  also version {version} of {printable(path)}")
    if row["status"] == "pending":
        print("The call is still open, and its end will record the text again.")
