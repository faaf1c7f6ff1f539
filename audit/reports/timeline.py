"""Prompts and calls, step by step: each with its verdicts and its changes to files."""

from collections import defaultdict
from typing import NamedTuple

from audit.reports.changes import Changes, Diff
from storage.reader import Row

MOST_FILES, MOST_DIFF_LINES = 20, 120


class Step(NamedTuple):
    row: Row  # with `verdicts`
    diffs: list[Diff]
    more_files: int


def steps(
    rows: list[Row], changes: Changes, files: slice = slice(MOST_FILES), room: int = MOST_DIFF_LINES
) -> list[Step]:
    touched = defaultdict(list)
    for file in changes.history.files_of(rows):
        touched[file["call_id"]].append(file)
    return [
        Step(row, changes.of_call(row, touched[row["id"]], files, room), len(touched[row["id"]][files.stop :]))
        for row in rows
    ]
