"""Words for what happened to a file. Those for why it was not saved follow "it"."""

from audit.config.files import MAX_FILES, MAX_MB
from storage.file_state import Skip, State

SKIP_REASONS: dict[Skip, str] = {
    "excluded": "is excluded from backups",
    "outside": "lies outside [backup] paths",
    "large": "is too large to save ([backup] max_mb)",
    "special": "is no regular file",
    "unreadable": "could not be read",
    "unsteady": "kept changing while it was read",
    "count": f"went past the {MAX_FILES:,} files that one call saves",
    "bytes": f"went past the {MAX_MB} MB that one call saves",
    "room": "did not fit into the mirror ([backup] mirror_mb)",
    "name": "has a secret in its name",
    "time": "could not be saved in the hook's time",
    "disk": "did not fit on the journal's disk",
}


def change_of_rights(old: State, new: State) -> str:
    if old.mode == new.mode:
        return f"owner {old.uid}:{old.gid} became {new.uid}:{new.gid}"
    return f"mode {old.mode or 0:o} became {new.mode or 0:o}"
