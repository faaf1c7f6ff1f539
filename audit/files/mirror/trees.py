"""Which trees are mirrored for a call."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from audit.config.files import BackupSettings
from audit.files.repositories import main_folder, top_of
from audit.files.survey import lies_in
from audit.model.paths import expand, real_path

_HOMES = ("/home", "/Users")


def trees_for(project: str, folders: Iterable[str], settings: BackupSettings) -> list[str]:
    """`folders` are those in which the call works. Where the project is too wide, their repositories stand in."""
    if not settings.mirror_mb:
        return []
    project = real_path(project)
    is_wide = is_too_wide(project)
    roots = {real_path(expand(path)) for path in settings.watch} | (set() if is_wide else {project})
    roots = {root for root in roots if os.path.isdir(root) and not lies_in(roots - {root}, root)}
    for top in filter(None, map(top_of, set(folders) - {project})):
        if is_wide:
            roots |= set() if is_too_wide(top) or lies_in(roots, top) else {top}
        elif (own := top_of(project)) and own != top and main_folder(own) == main_folder(top):
            roots.add(top)
    return sorted(roots)


def is_too_wide(folder: str) -> bool:
    """All sorts of programs write there all the time, and most of it is no work of the session's."""
    home = real_path(os.path.expanduser("~"))
    if lies_in({folder}, home) or folder in (*_HOMES, "/root") or os.path.dirname(folder) in _HOMES:
        return True
    with suppress(OSError):
        return bool(os.stat(folder).st_mode & stat.S_ISVTX)
    return True
