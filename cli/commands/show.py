"""`audit show`."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Annotated, Any

import typer

from audit.app.row_in_full import in_full
from audit.system.home import Home
from cli import opening, options
from cli.calls import STATUS_STYLES, call_columns, origin, summary
from cli.columns import plain
from cli.files import diff_line
from cli.operations import status_of
from cli.output import Format, emit
from cli.table import styled, table_lines
from cli.text import duration, local_time, printable
from storage.call_facts import unwrapped
from storage.reader import Row
from storage.reads import operations

app = options.new_app()


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="The id that `audit log` shows.")],
    server: options.ServerFlag = False,
    tz: options.ZoneOption = None,
    format: options.FormatOption = "table",
) -> None:
    """Show one prompt or call in full: request, response, verdicts, its prompt or calls, and file changes.

    Or an undo, a restore or the run of a hand-over script.

    Example: `audit show 42`
    """
    zone = options.zone_of(tz)
    if not options.is_row_id(id):
        _show_operation(id, server, zone, format)
        return
    with opening.history(server) as past:
        row = in_full(Home.locate(), past, int(id))
    if format == "table":
        print("\n".join(_page(_masked(row), zone)))
    else:
        emit([row], format)


def _show_operation(id: str, server: bool, zone: tzinfo | None, format: Format) -> None:
    if server:
        raise typer.BadParameter(
            "the server's ids are numbers; an undo, restore or hand-over is shown without --server"
        )
    with opening.reading() as reader:
        row = operations.required(reader, printable(id))
        row |= {"targets": row["targets"].split(), "files": operations.files(reader, id)}
    if format == "table":
        print("\n".join(_operation_page(row, zone)))
    else:
        emit([row], format)


def _operation_page(row: Row, zone: tzinfo | None) -> Iterator[str]:
    yield f"{styled(row['id'], 'bold')}: {status_of(row)}"
    facts = {"time": local_time(row["timestamp"], zone), "by": origin(row), "targets": ", ".join(row["targets"])}
    yield from _fact_lines(facts)
    if row["script"]:
        yield from _fact_lines({"script": row["script"], "sha256": row["sha256"], "exit": str(row["exit_code"])})
        return
    yield from _files_section(row["files"])
    yield f"\n`audit diff --call {row['id']}` shows the changes, and `audit undo --call {row['id']}` takes them back."


def _fact_lines(facts: dict[str, Any]) -> Iterator[str]:
    return (f"  {styled(f'{name:8}', 'dim')}{printable(value)}" for name, value in facts.items() if value)


def _masked(row: Row) -> Row:
    masking = opening.masking()
    prompt = row["prompt"] and masking.row(row["prompt"])
    return masking.row(row) | {"prompt": prompt, "calls": masking.rows(row["calls"])}


def _page(row: Row, zone: tzinfo | None) -> Iterator[str]:
    status = styled(row["status"], STATUS_STYLES.get(row["status"], "dim"))
    yield f"{styled(printable(row['tool_name'] or 'prompt'), 'bold')} {row['id']}: {status}"
    tool_alone = "" if row["tool_ms"] is None else f" (the tool alone: {duration(row['tool_ms'])})"
    facts = {
        "time": local_time(row["timestamp"], zone),
        "took": duration(row["duration_ms"]) + tool_alone,
        "tokens": f"about {row['tokens_input'] or 0:,} in, {row['tokens_output'] or 0:,} out",
        "project": row["project"],
        "by": f"{origin(row)} ({row['source']})",
        "session": row["session_id"],
        "prompt": row["prompt"] and f"{row['prompt']['id']}: {summary(row['prompt'])}",
        "targets": ", ".join(row["targets"]),
        "agent": row["agent_id"],
        "call": row["tool_use_id"],
    }
    yield from _fact_lines(facts)
    sections = {
        "Request": unwrapped(row["request"]) or "(erased)",
        "Verdict": [{name: value for name, value in verdict.items() if value} for verdict in row["verdicts"]],
        "Response": None if row["status"] == "blocked" else _response(row),
    }
    for title, value in sections.items():
        if value:
            yield _heading(title)
            yield from _outline(value, "  ")
    if row["calls"]:
        yield _heading("Calls")
        yield from (f"  {line}" for line in table_lines(row["calls"], call_columns(zone), header=False))
    if row["files"]:
        yield from _files_section(row["files"])


def _response(row: Row) -> Any:
    is_erased = row["response"] is None and row["response_timestamp"]
    return "(erased)" if is_erased else unwrapped(row["response"])


def _heading(title: str) -> str:
    return f"\n{styled(title, 'bold')}"


def _files_section(files: list[Row]) -> Iterator[str]:
    yield _heading("Files")
    for file in files:
        yield from _file_lines(file)


def _file_lines(file: Row) -> Iterator[str]:
    versions = " to ".join(str(number) for number in (file.get("from_version"), file["to_version"]) if number)
    call = file.get("call_id") and f"by call {file['call_id']}"
    remarks = filter(None, (file.get("change"), versions and f"version {versions}", call, file.get("note")))
    yield f"  {styled(printable(file['path']), 'cyan')}: {printable(', '.join(remarks))}"
    yield from (f"    {diff_line(line.removesuffix(chr(13)))}" for line in file.get("diff", ()))


def _outline(value: Any, indent: str) -> Iterator[str]:
    """JSON for reading: a text of several lines is shown as those lines."""
    if isinstance(value, dict) and value:
        for name, item in value.items():
            label, lines = styled(f"{printable(name)}:", "cyan"), list(_outline(item, indent + "  "))
            is_short = len(lines) == 1 and not (isinstance(item, dict) and item)
            yield from [f"{indent}{label} {lines[0].lstrip()}".rstrip()] if is_short else [indent + label, *lines]
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            first, *others = _outline(item, indent + "  ")
            yield from [f"{indent}- {first.lstrip()}", *others]
    else:
        text = value if isinstance(value, str) else plain([value])[1:-1]
        yield from (indent + line for line in printable(text.removesuffix("\n"), keep_lines=True).split("\n"))
