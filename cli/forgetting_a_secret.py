"""The dialogue of `audit forget --secret`."""

import sys
from collections.abc import Iterator
from getpass import getpass

from audit.app import forget_secret as erasing
from audit.app.forget import SERVER_KEEPS_IT, has_server
from audit.system.home import Home
from cli import opening
from cli.asking import require_consent_to_erase
from cli.progress import progress, spinner
from cli.text import abridged, count, printable
from storage.errors import Failure

_SHOWN_IDS = 20


def _read_secret(yes: bool) -> str:
    if sys.stdin.isatty():
        return getpass("The secret (it is not shown): ").strip()
    given = sys.stdin.buffer.read() if yes else sys.stdin.buffer.readline()  # or else the next line is the answer
    try:
        value = given.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise Failure("nothing was erased, because stdin is not UTF-8; save the secret so, or type it in") from error
    if "\n" in value:
        raise Failure("nothing was erased, because stdin has several lines; run this once for each")
    return value


def forget_secret(with_versions: bool, yes: bool) -> None:
    value, home = _read_secret(yes), Home.locate()
    with opening.writing() as journal:
        plan = erasing.plan_secret(home, journal.reader(), value, lambda contents: progress(contents, "Searching"))
        print(
            f"It stands in {count(len(plan.texts), 'recorded text')}, and will become [REDACTED] there and from now on."
        )
        if plan.rows:
            print(f"  rows {abridged(plan.rows, _SHOWN_IDS)}")
        fate = "loses its content, and cannot be restored" if with_versions else "stays here, so that undo works"
        for path, version in plan.versions:
            print(f"  version {version} of {printable(path)} {fate}")
        require_consent_to_erase("Erase this for good?", yes)
        with spinner("Erasing"):
            outcome = erasing.forget_secret(home, journal, plan, with_versions=with_versions)
    is_shipped = bool(outcome.texts or plan.file_contents) and has_server(home)
    print("\n".join(map(printable, _ending(outcome, is_shipped))))


def _ending(outcome: erasing.SecretOutcome, is_shipped: bool) -> Iterator[str]:
    """Only where nothing that we wrote has it any more is it called erased."""
    is_gone = not (outcome.remnants or is_shipped)
    taken = {"recorded text": outcome.texts, "saved file": outcome.file_contents}
    places = " and ".join(count(number, noun) for noun, number in taken.items() if number)
    if places:
        yield f"Erased from {places}." if is_gone else f"It was taken out of {places}."
    elif is_gone:
        yield "Nothing was erased, because nothing here holds it: it was never stored, or it is mistyped."
    yield "It is masked from now on. Change a secret that has leaked."
    for transcript in outcome.transcripts:
        yield f"The assistant's own transcript has it too: {transcript}"
    if is_shipped:
        yield SERVER_KEEPS_IT
    if outcome.remnants:
        yield "It is STILL READABLE here. Beside each place is what removes it:"
        yield from (f"  {place}:  {remedy}" for place, remedy in outcome.remnants)
