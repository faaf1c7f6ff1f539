"""`/files` and `/files/PATH`."""

from audit.files.versions import FileVersions
from cli.web.pages.view import NotFound, View, Visit

FILES, VERSIONS, LINES = 100, 50, 2000


def listed(visit: Visit) -> View:
    sources, parameters = visit
    which = parameters.span(FILES)
    found = sources.history.saved_files(parameters.given.get("path", ""), which.start, FILES + 1)
    return View("files.html", {"files": found[:FILES], "has_more": len(found) > FILES, "which": which})


def versions(visit: Visit, path: str) -> View:
    """A path on this machine has lost its first slash to the address; one like `web1:/etc/x` has none."""
    sources, parameters = visit
    if not path:
        return listed(visit)
    if not (known := next((each for each in (f"/{path}", path) if sources.history.versions(each)), None)):
        raise NotFound(f"no version of /{path} is saved")
    file = FileVersions(sources.history, known)
    old, new = file.pair(parameters.number("from"), parameters.number("to"))
    diff = sources.changes.between(file, known, old, new)
    line, which = parameters.number("line") or 0, parameters.span(VERSIONS)
    entries = sorted(file.entries() + file.gaps(), key=lambda row: row["changed_at"] or "")[::-1]
    calls = sources.history.by_ids([row["call_id"] for row in entries[which] if row["call_id"]])
    values = {
        "diff": diff,
        "lines": slice(line, line + LINES),
        "file": file,
        "entries": entries,
        "which": which,
        "calls": {row["id"]: sources.masking.row(row) for row in calls},
    }
    return View("file.html", values)
