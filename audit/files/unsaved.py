"""Which of the files that a call is about to destroy would have no saved state."""

import os
from collections.abc import Collection, Iterator

from audit.files.call_files import CallFiles
from audit.files.survey import lies_in
from storage.file_state import Skip, State, path_text

CROWDED_OUT: tuple[Skip, ...] = ("count", "bytes", "time")


def unsaved(files: CallFiles, paths: Collection[str]) -> Iterator[tuple[str, State]]:
    """At and below these paths. Until the mirrors have had their say, they are expected to take any number."""
    states = files.survey.states
    unlisted = [(path, State(path_text(path), "unknown", skipped="count")) for path in paths if path not in states]
    for path, state in (*states.items(), *unlisted):
        is_expected = state.skipped in CROWDED_OUT and not files.has_met_mirrors
        is_left = state.kind == "unknown" and (path in files.mirrored or not os.path.lexists(path))
        if state.skipped and state.skipped != "special" and not (is_expected or is_left) and lies_in(paths, path):
            yield path, state
