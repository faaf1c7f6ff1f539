"""`audit search` on 50,000 calls with real source code as their output."""

from contextlib import closing

from audit.recording.attaching import attach
from benchmarks.bench_hook import COMMANDS, real_text
from benchmarks.timing import bare_python, command, medians, show, show_ratio
from storage.call_facts import tool_request
from storage.event import NewEvent
from storage.journal import Journal

CALLS, OUTPUT_CHARS = 50_000, 2000
SEARCHES = {"a common word": "return", "a rare word": "zebrafinch", "two words": "socket timeout"}


def calls():
    text = real_text(4_000_000)
    for n in range(CALLS):
        event = NewEvent("ImportedCall", {"session": f"s{n // 100}"})
        request = attach(event, tool_request("Bash", {"command": COMMANDS[n % len(COMMANDS)]}))
        start = n * 1999 % (len(text) - OUTPUT_CHARS)
        response = attach(event, {"tool_response": text[start : start + OUTPUT_CHARS] + " zebrafinch" * (n == 7)})
        call = {"stage": "whole", "status": "completed", "tool": "Bash", "id": f"t{n}"}
        event.facts["calls"] = [call | {"request": request, "response": response}]
        yield event


def run(machine):
    with closing(Journal(machine.journal)) as journal:
        journal.append_all(calls())
    show("the first search, which indexes 100 MB", command(machine, "search", "return")[0], "s")
    show("the index", (machine.data / "search.db").stat().st_size / 1e6, "MB")
    for what, text in SEARCHES.items():
        times = medians(7, lambda _, text=text: command(machine, "search", text)[0], bare_python)
        show_ratio(f"search for {what} / bare Python", *times, at_most=22)
    show("search for two letters that occur nowhere", command(machine, "search", "qj")[0], "s")
    show("report --html", command(machine, "report", "--html", machine.root / "report.html")[0], "s")
